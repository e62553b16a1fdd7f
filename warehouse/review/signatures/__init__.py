"""Whether a use still binds, by each language's rules. Whatever is in doubt counts as binding."""
