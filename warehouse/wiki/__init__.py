"""Pages about each repository, generated from its graph."""
