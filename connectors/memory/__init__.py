"""A repository's shared notes, as a source."""
