"""Proves with Z3 that two programs behave alike, or finds an input to try."""
