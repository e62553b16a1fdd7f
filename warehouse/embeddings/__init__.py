"""Search by meaning: a vector for each chunk, computed apart from a sync."""
