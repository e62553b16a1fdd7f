"""The ways people name an issue: a link, a short id or an id."""

import re
from typing import NamedTuple

_SHORT_ID = r"[A-Za-z0-9][\w-]{0,100}-[A-Za-z0-9]{1,13}"
_LINK = re.compile(
    r"(?:https?://)?(?P<host>[\w.-]{1,253})(?::\d+)?(?P<before>(?:/[\w.-]+){0,5}?)"
    rf"/issues/(?P<key>\d{{1,20}}|{_SHORT_ID})(?:[/?#][^\s<>|]*)?",
    re.ASCII,
)
_FORGES = ("github.", "gitlab.", "gitea.", "bitbucket.", "codeberg.")  # They have issues too.
_MENTION = re.compile(r"[^\s<>()|`\"'*,;]+")
_MOST_MENTIONS = 3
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
    if (link := _LINK.fullmatch(text)) and not link["host"].lower().startswith(_FORGES):
        host = link["host"].lower()
        label = host.removesuffix(".sentry.io").partition(".")[0]
        names = [*filter(None, link["before"].lower().split("/"))]
        if host.endswith(".sentry.io") and label not in _NOT_ORGANISATIONS:
            names.append(label)
        return Reference(link["key"].upper(), None, host, tuple(names))
    plain = re.fullmatch(rf"(?:([\w.-]+):)?#?(\d{{1,20}}|{_SHORT_ID})", text, re.ASCII)
    return Reference(plain[2].upper(), plain[1]) if plain else None


def references_in(text: str) -> list[tuple[str, Reference]]:
    """The links, and the words shaped like a short id, each as it is written."""
    words = (each.rstrip(".?!:") for each in _MENTION.findall(text))
    likely = (x for x in words if "/issues/" in x or ("-" in x and not _is_english(x)))
    found = [(word, named) for word in likely if (named := parse_reference(word))]
    return sorted(found, key=lambda pair: not pair[1].host)[:_MOST_MENTIONS]


def _is_english(word: str) -> bool:
    ending = word.rpartition("-")[2]
    return ending.isalpha() and not ending.isupper()
