"""Each figure is a ratio to a peer, measured side by side. docs/performance.md has the results."""
