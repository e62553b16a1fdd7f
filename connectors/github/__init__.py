"""GitHub: the Actions runs and pull requests of one repository."""
