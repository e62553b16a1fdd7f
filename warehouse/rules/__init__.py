"""A team's own rules about its code, and whether the graph bears them out."""
