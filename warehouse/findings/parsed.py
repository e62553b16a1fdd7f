"""Indexed files, read a few at a time, and their syntax."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tree_sitter import Node, Query, QueryCursor

from warehouse.batching import batched
from warehouse.graph.languages import language_of
from warehouse.graph.languages.tagged.captures import MOST_DEPTH, language_for
from warehouse.graph.syntax import parser_for
from warehouse.store.snapshot import Snapshot, literals

_BATCH_FILES = 200  # Bounds the text held in memory at once.

# For `from`: the team's own code, if all of it was understood.
OWN_CODE = """(select source, path, blob from stored_files anti join stored_partial_files
               using (source, path) where role = 'source' and language is not null)"""


@dataclass(frozen=True)
class ParsedFile:
    path: str
    text: str
    is_partial: bool

    @cached_property
    def source(self) -> bytes:
        return self.text.encode()

    @cached_property
    def grammar(self) -> str | None:
        """None also where a sync met trouble, since the parser has no time limit here."""
        language = language_of(self.path)
        return language.grammar if language and not self.is_partial else None

    @cached_property
    def root(self) -> Node | None:
        return parser_for(self.grammar).parse(self.source).root_node if self.grammar else None

    def matches(self, folder: Path, queries: tuple[str, ...]) -> list[dict[str, list[Node]]]:
        """The captures of each match of the queries, which are files in `folder`."""
        if not (self.grammar and self.root):
            return []
        cursor = QueryCursor(_compiled(self.grammar, folder, queries))
        cursor.set_max_start_depth(MOST_DEPTH)
        return [captures for _, captures in cursor.matches(self.root)]


def parsed_files(snapshot: Snapshot, repo: str, paths: Iterable[str]) -> Iterator[ParsedFile]:
    for batch in batched(sorted(paths), _BATCH_FILES):
        rows = snapshot.rows(
            f"""select path, text, reason is not null
                from stored_files left join stored_partial_files using (source, path)
                where source = ? and path in ({literals(batch)}) order by path""",
            [repo],
        )
        yield from (ParsedFile(*row) for row in rows)


@cache
def _compiled(grammar: str, folder: Path, queries: tuple[str, ...]) -> Query:
    return Query(language_for(grammar), "".join((folder / x).read_text() for x in queries))
