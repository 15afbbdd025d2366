"""One reader a format. Each returns a `Table`, and leaves labels and encoding to `loading`."""
