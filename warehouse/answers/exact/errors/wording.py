"""How an answer speaks of an issue, of where it is, and of the documents that mention it."""

import re
from collections.abc import Collection, Iterable, Sequence

from warehouse.answers.exact.reply import Reply, code, prose
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.wording import counted, minute
from warehouse.triage.model import Issue
from warehouse.triage.stored import ErrorPlace, document_path, error_sources, is_placed_on_today

_MOST_QUOTED = 160
_MOST_DOCUMENTS = 2


def headline(reply: Reply, issue: Issue) -> str:
    mark = reply.cite(issue.source or "", document_path(issue), 1, name=issue.short_id)
    return f"{quoted(issue.short_id)} {quoted(issue.title or 'untitled')}{mark}"


def reach(issue: Issue) -> str:
    parts = (
        counted(issue.events, "event") if issue.events else "",
        counted(issue.users, "user") if issue.users else "",
        f"last seen {minute(issue.last_seen)}" if issue.last_seen else "",
    )
    return ", ".join(filter(None, parts))


def spot(graph: Graph, reply: Reply, place: ErrorPlace) -> str:
    node = Node(place.repo, place.path, place.key)
    symbol = graph.symbols([node])[node]
    line = (is_placed_on_today(graph.snapshot, place) and place.line) or symbol.line
    name = f"{code(symbol.qualified_name)} at " if place.key else ""
    mark = reply.cite(place.repo, place.path, line, name=symbol.qualified_name)
    return f"{name}{reply.place(place.repo, place.path, line)}{mark}"


def say_documents(
    snapshot: Snapshot, reply: Reply, issues: Sequence[Issue], places: Iterable[ErrorPlace]
) -> None:
    """Those that name one of the issues, or else a function that fails."""
    keys = (place.key.partition("~")[0] for place in places if place.key)
    names = {x for key in keys for x in (key, key.rpartition(".")[2])}
    # A plain word counts only where it is written as code.
    names = {f"`{x}`" if x.isalpha() and x[1:].islower() else x for x in names if x[:2] != "__"}
    found = _mentions(snapshot, {each.short_id for each in issues}) + _mentions(snapshot, names)
    lines = {row[:2]: row for row in reversed(found)}
    if chosen := [lines[key] for key in dict.fromkeys(row[:2] for row in found)][:_MOST_DOCUMENTS]:
        reply.say("Documents that mention it:")
        reply.items([f"{quoted(x[1])}{reply.cite(*x[:3])}: {quoted(x[3])}" for x in chosen])


def _mentions(snapshot: Snapshot, words: Collection[str]) -> list[tuple[str, str, int, str]]:
    if not words:
        return []
    pattern = rf"(?:^|[^\w-])({'|'.join(map(re.escape, sorted(words)))})(?:[^\w-]|$)"
    rows = snapshot.rows(
        f"""select source, path, text from stored_files
            where role = 'docs' and regexp_matches(text, {literals([pattern])})
            order by source, path limit {_MOST_DOCUMENTS}"""
    )
    found = []
    for source, path, text in rows:
        if match := re.search(pattern, text, re.ASCII):
            before = text.count("\n", 0, match.start(1))
            found.append((source, path, before + 1, text.split("\n")[before]))
    return found


def gaps(snapshot: Snapshot) -> list[str]:
    """Why errors may be missing from an answer."""
    notes = []
    for name in error_sources(snapshot):
        manifest = snapshot.manifests[name]
        if "issues" not in manifest.cursor:
            notes.append(f"{name} has not listed all its issues yet: run `lorehouse sync`")
        elif lacking := manifest.row_count("errors") - manifest.row_count("error_events"):
            notes.append(
                f"{name} lacks the stack of {counted(lacking, 'issue')}: run `lorehouse sync`"
            )
    return notes


def quoted(text: str) -> str:
    line = prose(text)
    return code(line if len(line) <= _MOST_QUOTED else f"{line[:_MOST_QUOTED]}…")
