"""The workspace's settings, the store, and all that is computed from it."""
