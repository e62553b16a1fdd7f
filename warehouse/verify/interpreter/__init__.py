"""Runs the IR, within limits. It never runs the code that the IR came from."""
