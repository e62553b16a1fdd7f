"""Writes an exact answer: sentences and short lists, each claim with a numbered source."""

import re
from collections.abc import Sequence

from warehouse.answers.answer import Answer
from warehouse.answers.quoting import Span, citations
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.store.snapshot import Snapshot

MOST_LISTED = 6
MOST_DOUBTFUL = 3

# No stored text holds a NUL, so nothing that is quoted can pose as a citation.
_PENDING = re.compile("\0(\\d+)\0")


class Reply:
    def __init__(self, basis: Graph | Snapshot) -> None:
        """A snapshot will do for an answer that needs no repository."""
        self._snapshot = basis.snapshot if isinstance(basis, Graph) else basis
        self._repos = list(basis.repos)
        self._notes = basis.notes if isinstance(basis, Graph) else []
        self._blocks: list[str] = []
        self._spans: dict[Span, int] = {}

    def say(self, *sentences: str) -> None:
        if paragraph := " ".join(filter(None, sentences)):
            self._blocks.append(paragraph)

    def items(self, items: Sequence[str], total: int = 0) -> None:
        """A list under the last paragraph, which says so if it is cut short of `total`."""
        more = [f"and {total - len(items):,} more"] if total > len(items) else []
        self._blocks[-1] += "".join(f"\n- {item}" for item in (*items, *more))

    def cite(self, repo: str, path: str, first: int, last: int = 0, name: str = "") -> str:
        """A mark, with its leading space, that `finish` turns into a number."""
        span = Span(repo, path, first, last or first, "" if name == path else name)
        return f"\0{self._spans.setdefault(span, len(self._spans))}\0"

    def cite_symbol(self, symbol: Symbol, lines: int = 1) -> str:
        last = min(symbol.end_line, symbol.line + lines - 1)
        return self.cite(symbol.repo, symbol.path, symbol.line, last, symbol.qualified_name)

    def place(self, repo: str, path: str, line: int | None = None) -> str:
        parts = (repo if len(self._repos) > 1 or not path else "", path, str(line or ""))
        return code(":".join(filter(None, parts)))

    def finish(self, subject: str | None, notes: Sequence[str] = ()) -> Answer:
        quoted = citations(self._snapshot, list(self._spans))
        numbers: dict[int, int] = {}

        def number(mark: re.Match[str]) -> str:
            at = int(mark[1])
            return f" [{numbers.setdefault(at, len(numbers) + 1)}]" if quoted[at] else ""

        text = _PENDING.sub(number, "\n\n".join(self._blocks))
        sources = [cited for at in numbers if (cited := quoted[at])]
        notes = list(dict.fromkeys([*self._notes, *notes]))
        return Answer(bool(sources), text, sources, notes, "records", subject)


def code(text: str) -> str:
    return f"`{' '.join(text.replace('`', chr(39)).split())}`"


def prose(text: str) -> str:
    """Someone else's words, on one line, without what would read as our own markup."""
    return re.sub(r"\[(\d+)\]", r"(\1)", " ".join(text.replace("`", "'").replace("\0", "").split()))


def series(items: Sequence[str], joint: str = "and", most: int = MOST_LISTED) -> str:
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return f" {joint} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
