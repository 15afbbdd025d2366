"""A fitted model with its column names, and its file."""
