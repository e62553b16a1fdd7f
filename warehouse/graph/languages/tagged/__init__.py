"""Languages resolved at the level of scopes. Each is a query file and a few module rules."""
