"""Cuts a long reply into pages. The rest is kept, so reading on never runs a tool again."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Hashable

from warehouse.errors import InputError

PAGE_CHARACTERS = 16_000  # About 4,000 tokens, which no client cuts short.
MOST_PAGES = 25
MOST_KEPT = 100


class Pages:
    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[Hashable, str], list[str]] = OrderedDict()
        self._lock = threading.Lock()

    def first(self, reader: Hashable, text: str) -> str:
        """Only the same `reader` can have the rest."""
        pages, key = _cut(text), secrets.token_hex(6)
        if pages[1:]:
            with self._lock:
                self._kept[reader, key] = pages
                if len(self._kept) > MOST_KEPT:
                    self._kept.popitem(last=False)
        return _page(pages, key, 1)

    def at(self, reader: Hashable, cursor: str) -> str:
        key, _, number = cursor.partition("-")
        with self._lock:
            pages = self._kept.get((reader, key), [])
        if number not in map(str, range(1, len(pages) + 1)):
            raise InputError("that cursor is unknown or too old: call again without it")
        return _page(pages, key, int(number))


def _cut(text: str) -> list[str]:
    pages: list[str] = []
    while len(text) > PAGE_CHARACTERS:
        end = text.rfind("\n", PAGE_CHARACTERS // 2, PAGE_CHARACTERS) + 1 or PAGE_CHARACTERS
        page, text = text[:end], text[end:]
        if len(pages) + 1 == MOST_PAGES:
            return [*pages, f"{page}\n[{len(text):,} more characters are left out: ask for less]"]
        pages.append(page)
    return [*pages, text]


def _page(pages: list[str], key: str, number: int) -> str:
    if number == len(pages):
        return pages[-1]
    more = f'page {number} of {len(pages)}: for the next, add cursor="{key}-{number + 1}"'
    return f"{pages[number - 1]}\n[{more}]"
