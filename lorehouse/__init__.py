"""The front doors, and work that combines the layers below."""
