"""The config: its keys, how its files are merged, and what each study comes to."""
