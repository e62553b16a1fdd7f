"""Reviews a change, locally or on GitHub."""
