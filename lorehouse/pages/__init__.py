"""The pages that `serve` renders for a browser."""
