"""Private symbols that nothing uses. Whatever might keep one alive does."""
