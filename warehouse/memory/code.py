"""One state of a repository's files, as memory reads it. Git is handed in."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import TYPE_CHECKING, Protocol

from warehouse.graph.languages import language_of
from warehouse.repos.tree import MOST_FILE_BYTES, Tree, TreeEntry
from warehouse.text.decoding import NotTextError, decode

if TYPE_CHECKING:
    from warehouse.graph.facts import Facts
    from warehouse.memory.parsed import Parsed

WORD = re.compile(rb"\w+")
_SEARCHES_BEFORE_INDEXING = 50


class Past(Protocol):
    """What else the repository holds. Each answer is None if it is not there."""

    def at(self, commit: str) -> "Code | None": ...

    def content(self, blob: str) -> bytes | None: ...

    def indexed_facts(self, path: str, blob: str) -> "Facts | None": ...


class Code:
    """Reads each file once, so make a new one for each operation."""

    def __init__(self, tree: Callable[[], Tree], commit: str | None, past: Past) -> None:
        self.commit = commit
        self.past = past
        self._open_tree = tree
        self._contents: dict[str, bytes | None] = {}
        self._parsed: dict[str, Parsed | None] = {}
        self._searches = 0
        self._indexes: dict[str, dict[bytes, set[str]]] = {}

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        return {each.path: each for each in self._tree.entries() if each.kind == "file"}

    @cached_property
    def stamp(self) -> str:
        """Changes whenever any file does."""
        listing = "\0".join(f"{path}\0{each.blob}" for path, each in self.entries.items())
        return blake2b(listing.encode(), digest_size=12).hexdigest()

    def blob(self, path: str) -> str | None:
        entry = self.entries.get(path)
        return entry.blob if entry else None

    def content(self, path: str) -> bytes | None:
        """None if there is no such file, or it is too large to read."""
        self.load([path])
        return self._contents[path]

    def load(self, paths: Iterable[str]) -> None:
        if unread := [path for path in paths if path not in self._contents]:
            self._contents |= dict.fromkeys(unread) | self._read(unread)

    def text(self, path: str) -> str | None:
        return text_in(self.content(path))

    def parsed(self, path: str) -> "Parsed | None":
        from warehouse.memory.parsed import parse  # An unchanged file needs no parser.

        if path not in self._parsed:
            text = self.text(path)
            self._parsed[path] = None if text is None else parse(path, text)
        return self._parsed[path]

    def kin_of(self, path: str) -> list[str]:
        """The files that code could move to from `path`."""
        return self._families.get(_family(path), [])

    def changed_since(self, earlier: "Code", paths: Iterable[str]) -> list[str]:
        return [path for path in paths if self.entries[path].blob != earlier.blob(path)]

    def with_files_of(self, other: "Code", paths: Collection[str]) -> "Code":
        """This code, but with `paths` as `other` has them, or lacks them."""
        return Code(lambda: _Mixed(self, other, paths), self.commit, self.past) if paths else self

    def holding(self, words: Collection[str], kin_of: str) -> list[str]:
        """The files of one family in which all of `words` occur."""
        paths, wanted = self.kin_of(kin_of), [word.encode() for word in words]
        self.load(paths)
        self._searches += 1
        if wanted and self._searches > _SEARCHES_BEFORE_INDEXING:
            index = self._index(kin_of)
            return sorted(set.intersection(*(index.get(word, set()) for word in wanted)))
        for word in wanted:
            paths = [path for path in paths if word in (self._contents[path] or b"")]
        return [x for x in paths if _has_words(self._contents[x] or b"", wanted)]

    def _read(self, paths: Sequence[str]) -> dict[str, bytes | None]:
        known = (self.entries[path] for path in paths if path in self.entries)
        entries = [each for each in known if each.size <= MOST_FILE_BYTES]
        return dict(zip((each.path for each in entries), self._tree.read(entries), strict=True))

    def _index(self, kin_of: str) -> dict[bytes, set[str]]:
        family = _family(kin_of)
        if family not in self._indexes:
            index = self._indexes[family] = defaultdict(set)
            for path in self.kin_of(kin_of):
                for word in set(WORD.findall(self._contents[path] or b"")):
                    index[word].add(path)
        return self._indexes[family]

    @cached_property
    def _tree(self) -> Tree:
        return self._open_tree()

    @cached_property
    def _families(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.entries:
            found[_family(path)].append(path)
        return found


class _Mixed:
    def __init__(self, base: Code, other: Code, paths: Collection[str]) -> None:
        self._owners = {path: base for path in base.entries if path not in paths}
        self._owners |= {path: other for path in paths if path in other.entries}

    def entries(self) -> list[TreeEntry]:
        return [code.entries[path] for path, code in sorted(self._owners.items())]

    def read(self, entries: Sequence[TreeEntry]) -> Iterator[bytes]:
        for code in set(self._owners.values()):
            code.load(each.path for each in entries if self._owners[each.path] is code)
        return (self._owners[each.path].content(each.path) or b"" for each in entries)


def text_in(content: bytes | None) -> str | None:
    try:
        return None if content is None else decode(content)
    except NotTextError:
        return None


def _has_words(content: bytes, words: Iterable[bytes]) -> bool:
    return all(re.search(rb"%b\b(?<!\w%b)" % ((re.escape(x),) * 2), content) for x in words)


def _family(path: str) -> str:
    if language := language_of(path):
        return language.family
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return f".{suffix}".replace(".yml", ".yaml") if dot else ""
