"""An optional record that takes a piece of work from request to close."""
