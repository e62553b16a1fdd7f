"""`lorehouse serve`: the process that a team leaves running, and its children."""
