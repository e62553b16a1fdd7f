"""The HTTP API. Each route admits its caller, calls one operation and renders the result."""
