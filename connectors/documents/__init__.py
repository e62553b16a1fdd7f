"""Reads PDF, Office and text files as Markdown."""

from connectors.documents.limits import MOST_BYTES, TOO_LARGE, UnreadableError
from connectors.documents.reading import is_readable, read_document

__all__ = ["MOST_BYTES", "TOO_LARGE", "UnreadableError", "is_readable", "read_document"]
