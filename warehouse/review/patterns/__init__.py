"""Risky code on new lines, described by tree-sitter queries: ours, and a team's own."""
