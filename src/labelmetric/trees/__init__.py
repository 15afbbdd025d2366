"""Forests as plain arrays: growing them, and finding the leaves of rows."""
