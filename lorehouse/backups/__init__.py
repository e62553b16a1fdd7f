"""A workspace as one file, and back."""
