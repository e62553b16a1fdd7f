"""Chunks, the tantivy index over them, and ranking."""
