"""The code graph: what each file defines, and what refers to what."""
