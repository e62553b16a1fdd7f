"""The text that a model is given for a chunk or a question."""

import re
from hashlib import blake2b

from warehouse.search.words import spaced

_MOST_CHARACTERS = 1_000  # More than a model's window holds.
_NOISE = re.compile(r"[\s!-/:-@\[-`{-~]+")


def plain_words(text: str) -> str:
    """Models read few tokens and were trained on prose, so code's punctuation would waste them."""
    return spaced(_NOISE.sub(" ", text).strip()[:_MOST_CHARACTERS])


def chunk_text(name: str, text: str) -> str:
    """It leaves out the path, so that a file can move without being embedded again."""
    return f"{plain_words(name)}: {plain_words(text)}" if name else plain_words(text)


def content_key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())
