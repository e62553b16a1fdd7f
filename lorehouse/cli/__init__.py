"""The command line. Each command calls one operation and renders its result."""
