"""A function's body as two digests: as it is written, and with its local names numbered.

A language's queries capture each @function with its @body, each @scope, and each @local where it
is bound. A local holds in the nearest scope, from the end of @after if there is one. A @member
looks like a local and is none, and a @pinned name means more than its variable.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from warehouse.findings.parsed import ParsedFile
from warehouse.graph.fingerprints import CLOSE, OPEN, Token, digest, tokens_of

FEWEST_LINES = 5
_FEWEST_TOKENS = 50
_FEWEST_DIFFERENT_TOKENS = 16
_TOKENS_WITHOUT_LOGIC = 100  # A shorter body that never branches only assigns or delegates.
_LOGIC = {
    *(b"if", b"for", b"foreach", b"while", b"loop", b"switch", b"match", b"when", b"case"),
    *(b"try", b"unless", b"rescue", b"?"),
}
_QUERIES = {
    **{x: (f"{x}.scm",) for x in ("python", "go", "java", "c", "rust", "csharp", "kotlin")},
    **{x: (f"{x}.scm",) for x in ("php", "ruby")},
    **dict.fromkeys(("typescript", "tsx"), ("script.scm", "typescript.scm")),
    "javascript": ("script.scm", "javascript.scm"),
    "cpp": ("c.scm", "cpp.scm"),
}


class Print(NamedTuple):
    body_line: int
    end_line: int
    exact: str
    renamed: str


class _Local(NamedTuple):
    bound_at: int
    holds: range
    kind: str  # Of its node. In most grammars, members and types have other kinds.


def prints_in(file: ParsedFile) -> Iterator[Print]:
    """Of each function that is long enough to be worth sharing."""
    matches = file.matches(Path(__file__).parent, _QUERIES.get(file.grammar or "", ()))
    names = _Names(matches)
    for captures in (each for each in matches if "function" in each):
        (function,), (body,) = captures["function"], captures["body"]
        if function.end_point.row - function.start_point.row + 1 < FEWEST_LINES:
            continue
        tokens = list(tokens_of(file.source, body))
        exact = [text for _, text in tokens]
        if not _is_trivial(exact):
            renamed = digest(names.numbered(function, tokens))
            yield Print(body.start_point.row + 1, body.end_point.row + 1, digest(exact), renamed)


def _is_trivial(tokens: list[bytes]) -> bool:
    written = [each for each in tokens if each not in (OPEN, CLOSE)]
    fewest = _TOKENS_WITHOUT_LOGIC if _LOGIC.isdisjoint(written) else _FEWEST_TOKENS
    return len(written) < fewest or len(set(written)) < _FEWEST_DIFFERENT_TOKENS


class _Names:
    def __init__(self, matches: list[dict[str, list[Node]]]) -> None:
        scopes = {node.id for each in matches for node in each.get("scope", ())}
        self._members = {node.start_byte for each in matches for node in each.get("member", ())}
        self._pinned = [node for each in matches for node in each.get("pinned", ())]
        bound = []
        for captures in matches:
            for node in captures.get("local", ()):
                scope = node.parent
                while scope and scope.id not in scopes:
                    scope = scope.parent
                if scope and node.text != b"_":
                    after = captures.get("after")
                    holds = range(after[0].end_byte if after else scope.start_byte, scope.end_byte)
                    bound.append((_Local(node.start_byte, holds, node.type), node.text or b""))
        self._bound = sorted(bound, key=lambda each: each[0].bound_at)
        self._starts = [local.bound_at for local, _ in self._bound]

    def numbered(self, function: Node, tokens: list[Token]) -> list[bytes]:
        """Locals are numbered as they first appear, so only a consistent renaming is the same."""
        start, end = function.byte_range
        pinned = {node.text for node in self._pinned if start <= node.start_byte < end}
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        by_name = defaultdict(list)
        for local, name in self._bound[first:last]:
            if name not in pinned:
                by_name[name].append(local)
        numbers: dict[bytes, bytes] = {}
        return [
            numbers.setdefault(text, b"\3%d" % len(numbers))
            if text in by_name and self._is_local(function, at, len(text), by_name[text])
            else text
            for at, text in tokens
        ]

    def _is_local(self, function: Node, at: int, length: int, locals_: list[_Local]) -> bool:
        node = function.descendant_for_byte_range(at, at + length)
        return (node is not None and at not in self._members) and any(
            node.type == each.kind and (at == each.bound_at or at in each.holds) for each in locals_
        )
