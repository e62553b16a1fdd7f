"""Documents that mention code which once existed, and no longer does."""
