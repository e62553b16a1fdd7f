"""From an error to the code, commits and tests that bear on it."""
