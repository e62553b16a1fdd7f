"""Python, at the level of a type checker's everyday cases."""
