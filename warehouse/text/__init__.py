"""From a file's bytes to text that is safe to store, and the wording that answers share."""
