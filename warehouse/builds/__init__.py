"""Builds, their test results and their coverage, whichever CI ran them."""
