"""Data: fetching files, reading them by a schema, and preparing a data set."""
