"""Languages that are described by a tree-sitter query, and resolved by scope alone."""
