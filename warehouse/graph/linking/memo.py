"""Remembers results together with what was read to get them.

Two properties make an incremental graph equal a fresh one. A file's links record every fact of
another file that they rest on, so a change finds the files it can affect. And no result depends on
the order in which files were linked: whatever touched a cycle is kept for the current file only.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from zlib import crc32

T = TypeVar("T")
Read = tuple[str, str]  # Where (a path, a package, or a kind of question), and which key.


class _Entry:
    __slots__ = ("reads", "result")

    def __init__(self, result: Any, reads: "list[Read | _Entry]") -> None:
        self.result = result
        self.reads = reads


class Memo:
    def __init__(self) -> None:
        self.reads: list[Read | _Entry] = []
        self._settled: dict[Hashable, _Entry] = {}
        self._unsettled: dict[Hashable, _Entry] = {}
        self._running: set[Hashable] = set()
        self._cycles = 0

    def get(self, key: Hashable, on_cycle: T, compute: Callable[..., T], *arguments: Any) -> T:
        """`compute(*arguments)`, once for each `key`; `on_cycle` if it needs its own result."""
        entry = self._settled.get(key)
        if entry is None:
            if key in self._running:
                self._cycles += 1
                return on_cycle
            if entry := self._unsettled.get(key):
                self._cycles += 1
            else:
                entry = self._compute(key, compute, arguments)
        self.reads.append(entry)
        result: T = entry.result
        return result

    def finish_file(self, path: str) -> set[Read]:
        """Return what was read since the last call, apart from the file's own facts."""
        found: set[Read] = set()
        seen: set[_Entry] = set()
        pending, self.reads = [self.reads], []
        while pending:
            for item in pending.pop():
                if type(item) is tuple:
                    found.add(item)
                elif type(item) is _Entry and item not in seen:
                    seen.add(item)
                    pending.append(item.reads)
        self._unsettled.clear()
        return {read for read in found if read[0] != path}

    def clear(self) -> None:
        self._settled.clear()
        self._unsettled.clear()
        self.reads = []

    def _compute(self, key: Hashable, compute: Callable[..., Any], arguments: Any) -> _Entry:
        outer, cycles = self.reads, self._cycles
        reads: list[Read | _Entry] = []
        self.reads = reads
        self._running.add(key)
        try:
            entry = _Entry(compute(*arguments), reads)
        except RecursionError:
            outer += reads
            raise
        finally:
            self._running.remove(key)
            self.reads = outer
        (self._settled if cycles == self._cycles else self._unsettled)[key] = entry
        return entry


def read_id(read: Read) -> int:
    """A collision only links a file again that did not need it."""
    return crc32(f"{read[0]}\0{read[1]}".encode())
