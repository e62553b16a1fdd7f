"""Finds the file, line and symbol of each frame that is in a repository's own code."""

import re
from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary

import msgspec

from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.store.snapshot import literals
from warehouse.triage.frame_files import NAME, NONE, TEXT, Candidate, FrameFiles
from warehouse.triage.model import Frame

_JAVA_LAMBDA = re.compile(r"lambda\$(\w+)\$\d+")
_GO_CLOSURE = re.compile(r"\[\.\.\.\]|(?:\.(?:func|gowrap|deferwrap)?\d+)+$|-fm$|-range\d+")
_SCRIPT_ALIAS = re.compile(r"^(?:async|new|get|set) | \[as .*")
_CUT = re.compile(r"\{snip\}|\.\.\.$|\[(?:redacted|filtered)[^\]]*\]", re.I)
_LEAST_TELLING_CHARACTERS = 8  # A line like `})` is in every file.


class PlacedFrame(msgspec.Struct, frozen=True):
    frame: Frame
    path: str
    line: int | None  # None if only the function or the file is known.
    symbol: Symbol  # The innermost function around it; else its class, or its file.


def place_frames(graph: Graph, repo: str, frames: Iterable[Frame]) -> list[PlacedFrame]:
    """In order, without those that are a library's or that fit several files equally.

    The graph need not be of the version that ran: a line is found again by its text, and a
    function by its name. What is learnt is kept for as long as the graph is.
    """
    known = _KNOWN.setdefault(graph, {})
    if repo not in known:
        known[repo] = _Places(FrameFiles(graph.snapshot, repo), repo)
    return [placed for frame in frames if (placed := known[repo].of(graph, frame))]


def function_name(frame: Frame) -> str | None:
    """As the source spells it. None for code that has no name."""
    name = _GO_CLOSURE.sub("", _SCRIPT_ALIAS.sub("", frame.function or ""))
    name = _JAVA_LAMBDA.sub(r"\1", name).rpartition(".")[2]
    if name in ("<init>", "new") and frame.module and (frame.filename or "").endswith(".java"):
        name = re.split(r"[.$]", frame.module)[-1]
    return name if re.fullmatch(r"(?!\d)[\w$#]+", name) else None


class _File:
    def __init__(self, text: str, whole: Symbol, symbols: list[Symbol]) -> None:
        self.text, self.whole, self.symbols = text, whole, symbols

    @cached_property
    def lines(self) -> list[str]:
        return [line.strip() for line in self.text.split("\n")]

    def lines_like(self, context: str | None) -> list[int]:
        parts = [part.strip() for part in _CUT.split((context or "").strip())]
        wanted = max(parts, key=len)
        if len(parts) > 1 and len(wanted) >= _LEAST_TELLING_CHARACTERS:
            return [number for number, line in enumerate(self.lines, 1) if wanted in line]
        return [number for number, line in enumerate(self.lines, 1) if line and line == wanted]

    def around(self, line: int) -> Symbol:
        around = [each for each in self.symbols if _holds(each, line)]
        running = [each for each in around if each.kind in (*FUNCTION_KINDS, "property")]
        return min(running or around, key=_extent, default=self.whole)


class _Places:
    def __init__(self, files: FrameFiles, repo: str) -> None:
        self._files, self._repo = files, repo
        self._read: dict[str, _File] = {}
        self._placed: dict[Frame, PlacedFrame | None] = {}

    def of(self, graph: Graph, frame: Frame) -> PlacedFrame | None:
        if frame not in self._placed:
            candidates = self._files.candidates(frame)
            self._load(graph, {each.path for each in candidates} - self._read.keys())
            fits = [fit for x in candidates if (fit := _fit(frame, x, self._read[x.path], graph))]
            best = [placed for rank, placed in fits if rank == max(rank for rank, _ in fits)]
            self._placed[frame] = best[0] if len(best) == 1 else None
        return self._placed[frame]

    def _load(self, graph: Graph, paths: set[str]) -> None:
        if not paths:
            return
        if self._read:  # Whoever needs a second file will need more.
            graph.edges.symbols.prepare()
        sql = (
            f"select path, text from stored_files where source = ? and path in ({literals(paths)})"
        )
        for path, text in graph.snapshot.rows(sql, [self._repo]):
            [whole] = graph.symbols([Node(self._repo, path, "")]).values()
            self._read[path] = _File(text, whole, graph.symbols_in(self._repo, path))


_KNOWN: WeakKeyDictionary[Graph, dict[str, _Places]] = WeakKeyDictionary()


def _fit(
    frame: Frame, candidate: Candidate, file: _File, graph: Graph
) -> tuple[tuple[int, ...], PlacedFrame] | None:
    """How well the file bears the frame out, and where."""
    name, said = function_name(frame), frame.line if candidate.same_lines else None
    named = _named(frame, name, file)
    alike = file.lines_like(frame.context_line)
    inside = [line for line in alike if any(_holds(each, line) for each in named)]
    is_telling = len((frame.context_line or "").strip()) >= _LEAST_TELLING_CHARACTERS
    is_name_right = bool(said and any(_holds(each, said) for each in named))
    is_text_right = bool(inside or (alike and is_telling and (said in alike or not named)))
    proof = TEXT if is_text_right else NAME if named else NONE
    if proof < candidate.proof:
        return None
    line: int | None = None
    if is_text_right or said in alike:
        line = min(inside or alike, key=lambda each: abs(each - (said or 0)))
    elif said and 0 < said <= len(file.lines) and not frame.context_line:
        # A function that the graph does not list, such as a callback, is still written here.
        line = said if is_name_right or not (named or (name and name not in file.text)) else None
    if line:
        symbol = file.around(line)
        symbol = min((x for x in named if _holds(x, line)), key=_extent, default=symbol)
        if symbol.kind not in FUNCTION_KINDS:
            symbol = file.around(line)
    else:
        holding = [each for each in named if said and _holds(each, said)] or named
        is_clear = len({each.qualified_name for each in holding}) == 1
        symbol = holding[0] if is_clear else file.whole
    is_test = symbol.node[:2] in graph.test_files
    rank = (candidate.shared, said in alike, proof, is_name_right, not is_test)
    return (candidate.same_lines, *rank), PlacedFrame(frame, candidate.path, line, symbol)


def _named(frame: Frame, name: str | None, file: _File) -> list[Symbol]:
    """Those of the frame's class or receiver, if it names one that has any."""
    named = [each for each in file.symbols if each.name == name]
    for owner in reversed(re.findall(r"\w+", f"{frame.module or ''} {frame.function or ''}")):
        if owned := [each for each in named if each.parent.rpartition(".")[2] == owner]:
            # The line decides first: a script's frame names the receiver, not the defining class.
            return [x for x in named if x in owned or (frame.line and _holds(x, frame.line))]
    return named


def _holds(symbol: Symbol, line: int) -> bool:
    return symbol.start_line <= line <= symbol.end_line


def _extent(symbol: Symbol) -> tuple[int, int]:
    return symbol.end_line - symbol.start_line, -len(symbol.key)
