"""What a coding agent needs to know: for one task, or about a whole repository."""
