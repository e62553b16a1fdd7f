"""Builds that are handed to us."""
