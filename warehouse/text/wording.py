"""Counts, times and quotations, worded alike in every answer."""

import re
from datetime import UTC, datetime


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def age(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def ago(moment: datetime) -> str:
    return age((datetime.now(UTC) - moment).total_seconds())


def minute(moment: datetime) -> str:
    return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def shorten(text: str, most: int) -> str:
    """`most` counts the ellipsis too."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def short_line(text: str, most: int) -> str:
    return shorten(" ".join(text.split()), most)


def printable(text: str) -> str:
    """With a space for each line break or other character that cannot be shown."""
    return "".join(each if each.isprintable() else " " for each in text)


def fence_for(text: str) -> str:
    """A Markdown fence that nothing in the text can close."""
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
