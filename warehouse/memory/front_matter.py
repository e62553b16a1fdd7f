"""Markdown with a header of TOML, as tasks and decisions are kept."""

import re
import tomllib
from typing import Any

FENCE = "+++\n"
_FENCE_LINE = re.compile(r"^\+\+\+[ \t]*$\n?", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The header and the body. Raises ValueError."""
    parts = _FENCE_LINE.split(text.replace("\r\n", "\n"), maxsplit=2)
    if len(parts) < 3 or parts[0]:
        raise ValueError("its header is not between two lines of +++")
    try:
        return tomllib.loads(parts[1]), parts[2]
    except RecursionError:
        raise ValueError("its header is nested too deeply") from None
