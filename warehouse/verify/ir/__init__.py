"""The small typed language that every function is lowered to."""
