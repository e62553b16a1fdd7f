"""Lowers Go."""
