"""The documents that name a repository's code, and whether that code has changed since."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals
from warehouse.text.redaction import redact
from warehouse.wiki.markdown import MARKER
from warehouse.wiki.model import Cited, Span, Statement
from warehouse.wiki.saying import code, label_for, series, spans
from warehouse.wiki.survey import Survey

Earlier = Callable[[str, str], str | None]  # A file's text, given a revision and its path.

_MOST_NAMED = 3
_TICKS = 10_000  # In a second, so that commits of the same second keep their order.
_MOMENT = f"seconds * {_TICKS} + coalesce(earlier, 0)"
_COMMITS = 'stored_commits left join stored_commit_ties using (source, "commit")'
_WRITTEN_AS_CODE = r"(?:`~?|\.\. (?:auto)?(?:class|function|exception):: )([\w./-]+)(?:[`(]|$)"
_NO_PLAIN_WORD = re.compile(r"[^_]_|[a-z][A-Z]")
_HISTORY = re.compile(r"(?i)(^|/)(releases?|release-notes|changes|changelogs?|news)[/.]")


class Named(NamedTuple):
    path: str
    key: str  # "" for the file.
    line: int  # Of the document.
    weight: float = 0  # Higher for code that is used more.


class Link(NamedTuple):
    """One document, and what it names in one module."""

    slug: str
    source: str
    path: str
    title: str
    url: str | None
    moment: int | None  # Of its last change.
    named: list[Named]


def own_documents(survey: Survey) -> list[Link]:
    """Those in the repository. A name counts only if it can mean one thing."""
    definitions = defaultdict(list)
    for each in survey.definitions:
        definitions[each.name].append(each)
    rows = survey.graph.snapshot.rows(
        f"""select path, written, min(line) from (
                select path, line, unnest(regexp_extract_all(words, ?, 1)) as written from (
                    select path, unnest(lines) as words, generate_subscripts(lines, 1) as line
                    from (select path, string_split(text, chr(10)) as lines from stored_files
                          where {survey.scope} and role = 'docs' and not starts_with(text, ?))))
            group by all order by 1, 3, 2""",
        [_WRITTEN_AS_CODE, MARKER],
    )
    found: dict[tuple[str, str], dict[tuple[str, str], Named]] = defaultdict(dict)
    sure = set()  # A word such as `Text` counts only beside a name that is surely code.
    for path, written, line in (row for row in rows if not _HISTORY.search(row[0])):
        *scopes, name = written.split(".")
        is_plain = not scopes and not _NO_PLAIN_WORD.search(name)
        meant = [
            Named(each.path, each.key, line, each.weight)
            for each in definitions.get(name, ())
            if {*scopes} <= {*re.split("[/.]", each.path), survey.repo}
            and (not is_plain or (name.istitle() and each.users))
        ]
        if len(meant := [Named(written, "", line)] if written in survey.home else meant) == 1:
            found[survey.home[meant[0].path].slug, path].setdefault(meant[0][:2], meant[0])
            if not is_plain:
                sure.add(path)
    moments = dict(survey.rows(f"path, max({_MOMENT})", _COMMITS, "group by all"))
    return [
        Link(slug, survey.repo, path, "", None, moments.get(path), [*named.values()])
        for (slug, path), named in found.items()
        if path in sure
    ]


def other_documents(graph: Graph, repo: str, home: Mapping[str, str]) -> list[Link]:
    """Those of the folders and Drives in `graph`'s snapshot. `home` has each file's page."""
    manifests = graph.snapshot.manifests.items()
    sources = [x for x, y in manifests if y.kind in ("docs", "drive") and y.row_count("mentions")]
    if not sources:
        return []
    rows = graph.snapshot.rows(
        f"""select source, path, d.title, d.url, (d.seconds + 1) * {_TICKS}, target_id, min(line)
            from mentions join stored_documents d using (source, path)
            where source in ({literals(sources)}) and repo = {literals([repo])}
            group by all order by 1, 2, 7, 6"""
    )
    found: dict[tuple[str, ...], Link] = {}
    for *document, target, line in rows:
        node = Node.of(target)
        if slug := home.get(node.path):
            link = found.setdefault((slug, *document[:2]), Link._make((slug, *document, [])))
            link.named.append(Named(node.path, node.key, line))
    return list(found.values())


def by_document(links: Sequence[Link]) -> list[Link]:
    """One for each, with all that it names. Those that name the most come first."""
    whole: dict[tuple[str, str], Link] = {}
    for link in links:
        whole.setdefault(link[1:3], link._replace(named=[])).named.extend(link.named)
    ranked = sorted(whole.values(), key=lambda each: (-len(each.named), each.source, each.path))
    return [x._replace(named=sorted(x.named, key=lambda y: (-y.weight, y.line))) for x in ranked]


class Ageing:
    """Compares the code that a document names with that code when the document last changed."""

    def __init__(self, graph: Graph, repo: str, earlier: Earlier) -> None:
        self._graph, self._repo, self._earlier = graph, repo, earlier
        self._texts: dict[str, str] = {}

    @cached_property
    def _commits(self) -> dict[str, list[tuple[int, str]]]:
        found = defaultdict(list)
        sql = f'select path, {_MOMENT}, "commit" from {_COMMITS} where source = ? order by all'
        for path, moment, commit in self._graph.snapshot.rows(sql, [self._repo]):
            found[path].append((moment, commit))
        return found

    def statement(self, link: Link) -> Statement:
        changed = list(self._changed(link))
        shown = [*changed, *(each for each in link.named if each not in changed)]
        names = [code(_name(x), symbol=self._id(x) if x.key else None) for x in shown]
        why = "by name"
        if changed:
            listed = series([Span(_name(each)) for each in changed], _MOST_NAMED)
            why = f"{''.join(each.text for each in listed)} changed after it did"
        title = Span(link.title) if link.title else code(link.path)
        return Statement(
            spans(title, " mentions ", series(names, _MOST_NAMED), "."),
            label_for(bool(changed)),
            (Cited(link.source, link.path, shown[0].line, link.url),),
            why,
        )

    def _id(self, named: Named) -> str:
        return f"{self._repo}:{named.path}#{named.key}"

    def _changed(self, link: Link) -> Iterator[Named]:
        """A file's name says nothing of its content, so only definitions are compared."""
        for named in link.named if link.moment is not None else ():
            since = (x for moment, x in self._commits[named.path] if moment > (link.moment or 0))
            if named.key and (commit := next(since, None)):
                # Code that arrived after the document is compared with how it arrived.
                old = self._earlier(f"{commit}^", named.path) or self._earlier(commit, named.path)
                now = _squeezed(self._text_of(named))
                if old and now not in _squeezed(old) and now not in _squeezed(redact(old)[0]):
                    yield named

    def _text_of(self, named: Named) -> str:
        if named.path not in self._texts:
            sql = "select text from stored_files where source = ? and path = ?"
            self._texts[named.path] = self._graph.snapshot.rows(sql, [self._repo, named.path])[0][0]
        [symbol] = self._graph.symbols([Node(self._repo, named.path, named.key)]).values()
        return "".join(self._texts[named.path].split("\n")[symbol.start_line - 1 : symbol.end_line])


def _name(named: Named) -> str:
    return named.key.partition("~")[0] or named.path


def _squeezed(text: str) -> str:
    return "".join(text.split())
