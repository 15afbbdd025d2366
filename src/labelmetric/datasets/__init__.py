"""Data: sources, readers, preparation and folds."""
