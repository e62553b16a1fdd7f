"""One version of a file as tokens and definitions, with the fingerprints of its parts."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from tree_sitter import Node

from warehouse.graph.extraction import extract
from warehouse.graph.facts import CLASS_KINDS, FUNCTION_KINDS, Definition, Facts
from warehouse.graph.fingerprints import CLOSE, OPEN, Token, digest, tokens_of
from warehouse.graph.languages import language_of
from warehouse.graph.syntax import parser_for
from warehouse.text.redaction import redact

SHAPE = (OPEN, CLOSE)
_MOST_WORDS = 5
_SEARCHABLE = re.compile(rb"\b[A-Za-z_]\w{2,39}\b")
_LEADS_A_DEFINITION = {"attribute_item", "decorator"}
_DECLARES_ONE = {"template_declaration", "field_declaration", "declaration", "constant_declaration"}
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
_HASH_COMMENTS = (".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".sh", ".tf", "Dockerfile")
_JSON_TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|[^\s",:\[\]{}]+|[\[\]{}]')
# Up to a comment. A line with quotes is kept whole, since they may hold a `#`.
_SETTING = re.compile(rb"""(?m)^(?![ \t]*#(?!!))(?:[^\n"'#]*[^\s"'#](?=[ \t]+#)|.*\S)""")
_LINE = re.compile(rb"(?m)^.*\S")
_PROSE_WORD = re.compile(rb"\S+")


class Parsed:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.source = path, text, text.encode()
        self.language = language_of(path)
        self._spans: dict[str, range] = {}

    @cached_property
    def facts(self) -> Facts:
        return extract(self.language, self.text) if self.language else Facts()

    @property
    def problem(self) -> str | None:
        """Why the file should have parsed, and did not."""
        return self.facts.problem if self.root else None

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        return {each.key: each for each in self.facts.definitions if "hidden" not in each.flags}

    @cached_property
    def root(self) -> Node | None:
        """None for a file that is read as text."""
        is_text = not self.facts.definitions and "as text only" in (self.facts.problem or "")
        if not self.language or is_text:
            return None
        return parser_for(self.language.grammar).parse(self.source).root_node

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def tokens(self) -> list[bytes]:
        return [token for _, token in self._placed]

    @cached_property
    def token_lines(self) -> list[int]:
        return [bisect_right(self._line_starts, offset) for offset in self.offsets]

    @cached_property
    def offsets(self) -> list[int]:
        return [offset for offset, _ in self._placed]

    @property
    def flows(self) -> bool:
        """Whether its lines may be wrapped anywhere."""
        return self.path.endswith((*_PROSE, ".json"))

    def span(self, key: str) -> range:
        """A definition's tokens, with its decorators and attributes."""
        if key not in self._spans:
            self._spans[key] = self.between(*self._bytes_of(self.definitions[key]))
        return self._spans[key]

    def between(self, start: int, end: int) -> range:
        return self._trimmed(bisect_left(self.offsets, start), bisect_left(self.offsets, end))

    def on_lines(self, first: int, last: int) -> range:
        lines = self.token_lines
        return self._trimmed(bisect_left(lines, first), bisect_right(lines, last))

    def lines_of(self, key: str) -> tuple[int, int]:
        each = self.definitions[key]
        first = bisect_right(self._line_starts, self._bytes_of(each)[0])
        return min(first, each.start_line), each.end_line

    def excerpt(self, lines: tuple[int, int] | None) -> list[str]:
        return self.lines[lines[0] - 1 : lines[1]] if lines else self.lines

    def safe_excerpt(self, lines: tuple[int, int] | None) -> list[str]:
        """Redacted as a whole file, since a secret may start above the lines."""
        return self._redacted[lines[0] - 1 : lines[1]] if lines else self._redacted

    def fingerprint(self, span: range) -> str:
        return digest(self.tokens[span.start : span.stop])

    def node_of(self, key: str) -> Node | None:
        each = self.definitions[key]
        return self.root and self.root.descendant_for_byte_range(each.start_byte, each.end_byte)

    def name_at(self, key: str) -> int | None:
        """The position of the token that names a definition."""
        each = self.definitions[key]
        name = name_in(key).encode()
        named = (n for n in self.span(key) if self.tokens[n] == name)
        return next((n for n in named if self.token_lines[n] >= each.line), None)

    def words(self, span: range, without: Iterable[str] = ()) -> list[str]:
        """A few that any copy of these tokens must hold, for finding it. None is a secret."""
        if not span:
            return []
        lines = self.token_lines[span[0]], self.token_lines[span[-1]]
        safe = set(_SEARCHABLE.findall("\n".join(self.safe_excerpt(lines)).encode()))
        tokens = self.tokens[span.start : span.stop]
        found = set(tokens) if self.root else set(_SEARCHABLE.findall(b" ".join(tokens)))
        words = {word.decode() for word in found & safe}.difference(without)
        return sorted(words, key=lambda word: (-len(word), word))[:_MOST_WORDS]

    def is_local(self, key: str) -> bool:
        """A variable or field that is set inside a function belongs to that function."""
        each = self.definitions[key]
        return each.kind not in FUNCTION_KINDS | CLASS_KINDS and any(
            start <= each.start_byte and each.end_byte <= end for start, end in self._functions
        )

    def namesakes(self, key: str) -> list[str]:
        """Overloads are numbered, so adding one shifts the keys of the others."""
        return [each for each in self.definitions if unnumbered(each) == unnumbered(key)]

    def _trimmed(self, start: int, stop: int) -> range:
        while start < stop and self.tokens[start] in SHAPE:
            start += 1
        while start < stop and self.tokens[stop - 1] in SHAPE:
            stop -= 1
        return range(start, stop)

    def _bytes_of(self, each: Definition) -> tuple[int, int]:
        start, node = each.start_byte, self.node_of(each.key)
        if node is None or node.start_byte != start:
            return start, each.end_byte
        if (outer := node.parent) and outer.type in _DECLARES_ONE:
            before = (x.start_byte for x in self.definitions.values() if x.start_byte < start)
            if max(before, default=-1) < outer.start_byte:
                node, start = outer, outer.start_byte
        above = node.prev_named_sibling
        while above and (above.type in _LEADS_A_DEFINITION or "comment" in above.type):
            start = above.start_byte if above.type in _LEADS_A_DEFINITION else start
            above = above.prev_named_sibling
        return start, each.end_byte

    @cached_property
    def _functions(self) -> list[tuple[int, int]]:
        functions = (x for x in self.definitions.values() if x.kind in FUNCTION_KINDS)
        return [(each.start_byte, each.end_byte) for each in functions]

    @cached_property
    def _redacted(self) -> list[str]:
        return redact(self.text)[0].removesuffix("\n").split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(each.end() for each in re.finditer(b"\n", self.source))]

    @cached_property
    def _placed(self) -> Sequence[Token]:
        return list(tokens_of(self.source, self.root) if self.root else self._text_tokens())

    def _text_tokens(self) -> Iterator[Token]:
        pattern = _SETTING if self.path.endswith(_HASH_COMMENTS) else _LINE
        if self.flows:
            pattern = _JSON_TOKEN if self.path.endswith(".json") else _PROSE_WORD
        return ((each.start(), each[0]) for each in pattern.finditer(self.source))


@lru_cache(maxsize=32)
def parse(path: str, text: str) -> Parsed:
    return Parsed(path, text)


def unnumbered(key: str) -> str:
    return re.sub(r"~\d+", "", key) if "~" in key else key


def name_in(key: str) -> str:
    return unnumbered(key).rpartition(".")[2]
