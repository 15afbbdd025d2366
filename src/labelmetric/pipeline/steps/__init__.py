"""One module per rule. Each has a `run` that reads, calls the library, and writes."""
