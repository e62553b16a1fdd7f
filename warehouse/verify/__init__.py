"""Proves that a function behaves as it did, or finds an input where it does not."""
