"""What people and agents have learned about code, and whether it still holds."""
