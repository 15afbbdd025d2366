"""The field's standard rivals, which reduce a multi-label task to tasks for an ordinary classifier."""
