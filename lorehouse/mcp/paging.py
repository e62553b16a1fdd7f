"""Cuts a long reply into pages. The rest is kept, so reading on never runs a tool again."""

import json
import secrets
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from warehouse.errors import InputError

PAGE_CHARACTERS = 16_000  # About 4,000 tokens, which no client cuts short.
MOST_PAGES = 25
MOST_KEPT = 100
_KEPT_SECONDS = 3600


class Pages:
    def __init__(self) -> None:
        self._kept: OrderedDict[str, list[str]] = OrderedDict()
        self._lock = threading.Lock()

    def first(self, reader: object, text: str) -> str:
        """Only the same `reader` can have the rest."""
        pages, key = _cut(text), secrets.token_hex(6)
        if pages[1:]:
            self._keep(_name(reader, key), pages)
        return _page(pages, key, 1)

    def at(self, reader: object, cursor: str) -> str:
        key, _, number = cursor.partition("-")
        pages = self._find(_name(reader, key))
        if number not in map(str, range(1, len(pages) + 1)):
            raise InputError("that cursor is unknown or too old: call again without it")
        return _page(pages, key, int(number))

    def _keep(self, name: str, pages: list[str]) -> None:
        with self._lock:
            self._kept[name] = pages
            if len(self._kept) > MOST_KEPT:
                self._kept.popitem(last=False)

    def _find(self, name: str) -> list[str]:
        with self._lock:
            return self._kept.get(name, [])


class SharedPages(Pages):
    """Also in files, since the call for the next page may come to another replica."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def _keep(self, name: str, pages: list[str]) -> None:
        super()._keep(name, pages)
        with suppress(OSError):  # On a full disk, this replica still has them.
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / name).write_text(json.dumps(pages))
            ages = sorted((time.time() - x.stat().st_mtime, x) for x in self._folder.iterdir())
            for rank, (age, file) in enumerate(ages):
                if rank >= MOST_KEPT or age > _KEPT_SECONDS:
                    file.unlink(missing_ok=True)

    def _find(self, name: str) -> list[str]:
        with suppress(OSError, ValueError):
            return super()._find(name) or json.loads((self._folder / name).read_text())
        return []


def _name(reader: object, key: str) -> str:
    return sha256(ascii((reader, key)).encode()).hexdigest()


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
