"""Lists findings, and keeps what the team decides about them."""
