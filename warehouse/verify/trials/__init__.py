"""Looks for an input on which two programs differ, by running both."""
