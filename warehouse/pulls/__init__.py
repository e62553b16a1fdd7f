"""Pull requests, with their reviews, comments and changed files."""
