"""Questions about the graph. Each is one function of a `Graph`, with a typed result."""
