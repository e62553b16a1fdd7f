"""Turns each file's references into edges, by evaluating them across the repository."""
