"""What an anchor records about its code, as named strings that a note can hold."""

from typing import NamedTuple

from warehouse.memory.facts import Anchor

CODE = "code"  # The fingerprint.
SIZE = "size"  # In tokens.
WORDS = "words"  # A few that any copy holds.
PARTIAL = "partial"  # Present if the file did not fully parse even then.
RECURSIVE = "recursive"
SIBLINGS = "overloads"  # The fingerprints of the other definitions of its name.
FOLLOWS = "follows"  # For a tiny definition, the name of the one before it.
TWINS = "twins"  # The copies that existed already, as PATH#KEY, with "|" between them.
REACH = "reach"  # How far twins were looked for, unless everywhere: "name" or "file".
AROUND = "around"  # For repeated lines: what stood before and after them, and how many there were.
CALLS = "calls "  # Followed by PATH#KEY.

CONTEXT_LINES = 3  # Kept around an excerpt of lines.
SHORT = 12  # Hex digits, where there are many to keep.


class Callee(NamedTuple):
    path: str
    key: str
    blob: str  # Abbreviated, like the fingerprints.
    signature: str
    code: str
    size: str

    def entry(self) -> tuple[str, str]:
        return f"{CALLS}{self.path}#{self.key}", " ".join(self[2:])


def callees_of(anchor: Anchor) -> list[Callee]:
    return [
        Callee(*place_in(name.removeprefix(CALLS)), *fields)
        for name, value in anchor.prints.items()
        if name.startswith(CALLS) and len(fields := value.split()) == 4
    ]


def twins_of(anchor: Anchor) -> list[tuple[str, str]]:
    return [place_in(each) for each in anchor.prints.get(TWINS, "").split("|") if each]


def words_of(anchor: Anchor) -> list[str]:
    return anchor.prints.get(WORDS, "").split()


def size_of(anchor: Anchor) -> int:
    size = anchor.prints.get(SIZE, "")
    return int(size) if size.isdecimal() else 0


def place_in(text: str) -> tuple[str, str]:
    """A private member's key may hold a `#` too, after a dot."""
    head, mark, private = text.rpartition(".#")
    path, _, key = (head if mark and "#" in head else text).rpartition("#")
    return path, f"{key}{mark}{private}" if mark and "#" in head else key


def excerpt_name(anchor: Anchor) -> str:
    from hashlib import blake2b

    return blake2b(f"{anchor.blob} {anchor.lines}".encode(), digest_size=12).hexdigest()


def excerpt_lines(anchor: Anchor) -> tuple[int, int] | None:
    """Lines are found again by their neighbours, so those are kept with them."""
    if anchor.symbol or not anchor.lines:
        return anchor.lines
    return max(1, anchor.lines[0] - CONTEXT_LINES), anchor.lines[1] + CONTEXT_LINES


def label_of(path: str, symbol: str, lines: tuple[int, int] | None) -> str:
    if symbol:
        return f"{path}#{symbol}"
    return f"{path}:{lines[0]}-{lines[1]}" if lines else path
