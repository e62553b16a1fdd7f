"""How a reader gives up."""


class UnreadableError(Exception):
    """Its message is a clause about the file, as in "it is cut short"."""
