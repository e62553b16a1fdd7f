"""What is rotting in the code, and what the team decided about it."""
