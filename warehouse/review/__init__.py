"""Reads a diff with the graph around it."""
