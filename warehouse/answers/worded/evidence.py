"""The numbered sources that a model is shown, and the look-ups that add to them."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from warehouse.answers.answer import Citation
from warehouse.answers.exact.kind import Name
from warehouse.answers.exact.subjects import Subject, Unsettled, subjects_of
from warehouse.answers.quoting import Span, citations
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import CALL_KINDS, Graph
from warehouse.graph.queries.sites import is_certain
from warehouse.language_model import tokens_in
from warehouse.search.chunks import NAME_SEPARATOR
from warehouse.search.excerpts import excerpt_of
from warehouse.search.retrieval import Retrieval

_PASSAGE_LINES = 60
_MOST_CHARACTERS = 3_000
_NEIGHBOURS_EACH_WAY = 2
_CALLEE_LINES = 8
_MOST_FOUND = 5

Found = tuple[Citation, str]  # With why it is shown.


class Evidence:
    def __init__(self) -> None:
        self.sources: list[Citation] = []  # The first is number 1.
        self.lines: list[str] = []  # One JSON object each, which no text can break out of.
        self.tokens = 0

    def add(self, found: Iterable[Found], up_to_tokens: int) -> list[int]:
        """The numbers of those that fit, or were shown already."""
        numbers = []
        for cited, why in found:
            if number := self._number_of(cited):
                numbers.append(number)
                continue
            line = self._line(cited, why)
            if self.tokens + tokens_in(line) <= up_to_tokens:
                self.sources.append(cited)
                self.lines.append(line)
                self.tokens += tokens_in(line)
                numbers.append(len(self.sources))
        return numbers

    def _number_of(self, cited: Citation) -> int | None:
        for number, each in enumerate(self.sources, 1):
            covers = each.start_line <= cited.start_line <= cited.end_line <= each.end_line
            if (each.source, each.path) == (cited.source, cited.path) and covers:
                return number
        return None

    def _line(self, cited: Citation, why: str) -> str:
        place = f"{cited.source}:{cited.path}:{cited.start_line}-{cited.end_line}"
        fields = {"n": len(self.sources) + 1, "at": place, "name": cited.name, "why": why}
        return data({key: value for key, value in fields.items() if value} | {"text": cited.quote})


def data(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    return "".join(x if x not in "\x85\u2028\u2029" else f"\\u{ord(x):04x}" for x in text)


def passages(found: Retrieval, room_tokens: int) -> list[Found]:
    """Each is cut so that at least two fit the room."""
    characters = max(120, min(_MOST_CHARACTERS, room_tokens))
    shown = []
    for passage in found.passages:
        file, chunk, text = passage.ranked.file, passage.ranked.chunk, passage.ranked.text
        size = {"lines": _PASSAGE_LINES, "characters": characters}
        if quote := excerpt_of(text, chunk.start_line, found.terms, **size):
            first, last, url = *quote[:2], passage.origin.url(*quote[:2])
            cited = Citation(
                file.source,
                file.path,
                first,
                last,
                chunk.name,
                quote.text,
                url,
                passage.origin.commit,
            )
            shown.append((replace(cited, as_of=passage.origin.as_of), ""))
    return shown


def neighbours(best: Sequence[Citation], graph: Graph) -> list[Found]:
    """A few resolved callers and callees of each."""
    named = ((each, name) for each in best for name in each.name.split(NAME_SEPARATOR))
    nodes = [Node(each.source, each.path, name) for each, name in named if name]
    if not nodes:
        return []
    incoming = [*filter(is_certain, graph.edges.into(nodes, CALL_KINDS))]
    incoming.sort(key=lambda edge: edge.origin[:2] in graph.test_files)
    outgoing = [*filter(is_certain, graph.edges.out_of(nodes, CALL_KINDS))]
    callees = graph.symbols(edge.target for edge in outgoing)
    spans: list[tuple[Span, str]] = []
    for node in nodes:
        targets = dict.fromkeys(callees[edge.target] for edge in outgoing if edge.origin == node)
        for each in list(targets)[:_NEIGHBOURS_EACH_WAY]:
            last = min(each.end_line, each.line + _CALLEE_LINES)
            span = Span(each.repo, each.path, each.line, last, each.qualified_name)
            spans.append((span, f"called by {node.key}"))
        for edge in [edge for edge in incoming if edge.target == node][:_NEIGHBOURS_EACH_WAY]:
            spans.append((_around(edge.origin, edge.line), f"calls {node.key}"))
    return _quoted(graph, spans)


def callers(name: str, graph: Graph) -> list[Found]:
    nodes = {each.node for subject in _subjects(graph, name) for each in subject.symbols}
    edges = graph.edges.into(nodes, CALL_KINDS)
    edges.sort(key=lambda edge: (not is_certain(edge), edge.origin[:2] in graph.test_files))
    return _quoted(
        graph,
        [
            (
                _around(edge.origin, edge.line),
                f"{'calls' if is_certain(edge) else 'may call'} {edge.target.key};"
                f" one of {len(edges)} sites",
            )
            for edge in edges[:_MOST_FOUND]
        ],
    )


def definitions(name: str, graph: Graph) -> list[Found]:
    spans = []
    for repo, path, symbols in _subjects(graph, name):
        whole = [Span(repo, path, x.start_line, x.end_line, x.qualified_name) for x in symbols]
        spans += whole or [Span(repo, path, 1, _PASSAGE_LINES)]
    return _quoted(graph, [(span, "") for span in spans[:_MOST_FOUND]])


GRAPH_LOOKUPS: dict[str, Callable[[str, Graph], list[Found]]] = {
    "callers": callers,
    "read": definitions,
}


def _subjects(graph: Graph, name: str) -> list[Subject]:
    try:
        return subjects_of(graph, Name(name))
    except Unsettled:
        return []


def _around(node: Node, line: int) -> Span:
    return Span(node.repo, node.path, line, line + 2, node.key)


def _quoted(graph: Graph, spans: Sequence[tuple[Span, str]]) -> list[Found]:
    quoted = citations(graph.snapshot, [span for span, _ in spans], _MOST_CHARACTERS)
    return [(cited, why) for cited, (_, why) in zip(quoted, spans, strict=True) if cited]
