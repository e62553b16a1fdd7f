"""The ways people name an issue: a link, a short id or an id."""

import re
from typing import NamedTuple

_SHORT_ID = r"[A-Za-z0-9][\w-]{0,100}-[A-Za-z0-9]{1,13}"
_LINK = re.compile(
    r"(?:https?://)?(?P<host>[\w.-]{1,253})(?::\d+)?(?P<before>(?:/[\w.-]+){0,5}?)"
    rf"/issues/(?P<key>\d{{1,20}}|{_SHORT_ID})(?:[/?#][^\s<>|]*)?",
    re.ASCII,
)
_NOT_ORGANISATIONS = ("www", "us", "de")


class Reference(NamedTuple):
    key: str  # An id, or a short id in upper case.
    source: str | None = None
    host: str | None = None  # Only tells sources apart. Nothing is ever sent to it.
    names: tuple[str, ...] = ()  # From a link. One of them is the organisation's.

    @property
    def is_id(self) -> bool:
        return self.key.isdecimal()

    def fits(self, source: str, organisation: str) -> bool:
        return self.source in (None, source) and (not self.names or organisation in self.names)


def parse_reference(text: str) -> Reference | None:
    """Also takes `SOURCE:SHORT_ID`, which is the subject of an answer about one issue."""
    text = text.strip().removeprefix("<").removesuffix(">").partition("|")[0]
    if link := _LINK.fullmatch(text):
        host = link["host"].lower()
        label = host.removesuffix(".sentry.io").partition(".")[0]
        names = [*filter(None, link["before"].lower().split("/"))]
        if host.endswith(".sentry.io") and label not in _NOT_ORGANISATIONS:
            names.append(label)
        return Reference(link["key"].upper(), None, host, tuple(names))
    plain = re.fullmatch(rf"(?:([\w.-]+):)?#?(\d{{1,20}}|{_SHORT_ID})", text, re.ASCII)
    return Reference(plain[2].upper(), plain[1]) if plain else None
