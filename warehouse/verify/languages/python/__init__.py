"""Lowers Python, under each of a few readings of its inputs' types."""
