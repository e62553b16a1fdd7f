"""A repository in brief, counted from its graph."""

import posixpath
from collections import Counter
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from warehouse.answers.answer import Citation
from warehouse.answers.overview import readme_openings
from warehouse.context.modules import Module, modules_of
from warehouse.context.running import Located, commands_for_tests, entry_points
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph
from warehouse.memory.recall import Recalled
from warehouse.store.snapshot import literals

__all__ = ["MOST_LISTED", "Located", "Summary", "repo_links", "summarise"]

MOST_LISTED = 10
_MOST_MODULES = 20


class Listing(msgspec.Struct, frozen=True):
    first: list[Located]
    total: int


class Size(msgspec.Struct, frozen=True):
    name: str
    files: int
    lines: int


class Testing(msgspec.Struct, frozen=True):
    total: int
    files: int
    folders: list[str]
    commands: list[Located]  # Each with the file that suggests it. None was run.


class RepoLink(msgspec.Struct, frozen=True):
    direction: Literal["uses", "is used by"]
    repo: str
    through: Literal["symbols", "HTTP calls"]
    count: int


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    indexed_commit: str | None
    synced_at: datetime
    age_seconds: int
    is_checkout: bool  # Whether it is of a checkout that differs from the indexed commit.
    about: Citation | None
    files: int
    languages: list[Size]
    modules: list[Module]
    total_modules: int
    entry_points: Listing
    most_used: Listing
    routes: Listing
    models: Listing
    environment: Listing
    tests: Testing
    links: list[RepoLink]
    overviews: list[Recalled] = []
    total_overviews: int = 0
    decisions: list[Recalled] = []
    total_decisions: int = 0
    notes: list[str] = []


def summarise(graph: Graph, repo: str) -> Summary:
    """All but what is remembered."""
    snapshot, scope = graph.snapshot, f"source = {literals([repo])}"
    shown = snapshot.manifests[repo]
    indexed = snapshot.newest(snapshot.workspace, [repo]).manifests[repo]
    files = snapshot.rows(f"select path, role, lines from stored_files where {scope} order by 1")
    roles = {path: role for path, role, _ in files}
    modules, entries = modules_of(graph, repo), entry_points(graph, repo, roles)
    ours = f"""(select source, source as repo, path, role <> 'source' as aside,
                       if(role = 'example', ', in an example', '') as mark
                from stored_files where {scope} and role in ('source', 'example', 'config'))"""

    def listing(sql: str) -> Listing:
        rows = snapshot.rows(sql)
        return Listing([Located(*row) for row in rows[:MOST_LISTED]], len(rows))

    return Summary(
        repo=repo,
        indexed_commit=indexed.commit,
        synced_at=indexed.synced_at,
        age_seconds=int((datetime.now(UTC) - indexed.synced_at).total_seconds()),
        is_checkout=shown.commit != indexed.commit,
        about=next(iter(readme_openings(snapshot, [repo])), None),
        files=len(files),
        languages=_languages(files),
        modules=modules[:_MOST_MODULES],
        total_modules=len(modules),
        entry_points=Listing(entries[:MOST_LISTED], len(entries)),
        most_used=listing(
            f"""select s.qualified_name, s.kind || ', used by ' || users || ' files', s.path, s.line
                from (select target_path, target_key, count(distinct path) as users,
                             bool_and(kind in ('type', 'import')) as only_annotates
                      from stored_refs join {ours} using (source, path)
                      where resolved and target_path <> path and not aside group by all) u
                join stored_symbols s on (s.path, s.key) = (target_path, target_key)
                where s.{scope} and users > 1 and s.kind not in ('field', 'constructor')
                  and s.name <> '__init__' and not (only_annotates and s.kind = 'variable')
                order by users desc, s.path, s.line limit {MOST_LISTED}"""
        ),
        routes=listing(
            f"""select string_agg(distinct method, '|' order by method) || ' ' || pattern,
                       coalesce(handler, 'unknown') || mark, path, line
                from routes join {ours} using (repo, path)
                where handler is not null or not contains(pattern, '{{}}')
                group by pattern, handler, path, line, aside, mark
                order by aside, pattern, path, line"""
        ),
        models=listing(
            f"""select name, coalesce('table ' || table_name, framework) || mark, path, line
                from models join {ours} using (repo, path)
                order by aside, table_name is null, path, line"""
        ),
        environment=listing(
            f"""select distinct on (name) name, '', path, line
                from env_vars join {ours} using (repo, path) where name <> '{{}}'
                order by name, aside, path, line"""
        ),
        tests=_testing(graph, repo, roles),
        links=repo_links(graph, repo),
        notes=[*graph.notes],
    )


def _languages(files: list[tuple[Any, ...]]) -> list[Size]:
    counts: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    for path, role, length in files:
        if role not in ("vendored", "built") and (language := language_of(path)):
            counts[language.name] += 1
            lines[language.name] += length
    return [Size(name, counts[name], total) for name, total in lines.most_common()]


def _testing(graph: Graph, repo: str, roles: dict[str, str]) -> Testing:
    sql = """select path, count(*) from stored_symbols where source = ? and is_test
             group by path order by path"""
    counts: dict[str, int] = dict(graph.snapshot.rows(sql, [repo]))
    folders = Counter(f"{posixpath.dirname(path).partition('/')[0] or '.'}/" for path in counts)
    return Testing(
        sum(counts.values()),
        len(counts),
        [folder for folder, _ in folders.most_common(4)],
        commands_for_tests(graph, repo, roles),
    )


def repo_links(graph: Graph, repo: str) -> list[RepoLink]:
    if len(visible := graph.snapshot.repos) < 2:
        return []
    rows = graph.snapshot.rows(
        """select repo, target_repo, 'symbols', count(distinct external) from stored_cross_links
           where resolved group by all
           union all select repo, target_repo, 'HTTP calls', count(*) from http_links
           where (repo, path) in (select (source, path) from stored_files where role = 'source')
           group by all
           order by all"""
    )
    return [
        RepoLink("uses", used, *rest) if user == repo else RepoLink("is used by", user, *rest)
        for user, used, *rest in rows
        if user != used and repo in (user, used) and user in visible and used in visible
    ]
