"""Keeps a repository's tables in step with one of its commits."""
