"""Memory's operations, which join its notes to git and the code."""
