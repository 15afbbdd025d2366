"""The workflow's logic: config, plan, and one step per rule."""
