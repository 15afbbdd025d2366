"""One module per rule. Each has `run(output, **args)`: read, call the library, write."""
