"""Gathers the files that a proof must see, by following the graph from the changed functions."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import PurePosixPath

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import ALL_KINDS, Graph
from warehouse.store.snapshot import literals
from warehouse.verify.sources import Site, Sources

Reader = Callable[[Collection[str]], Mapping[str, str]]  # From paths to the texts that it has.

_STEPS_TO_INLINE = 3
_LOADED = re.compile(
    r"""(?:\b(?:include(?:_str|_bytes)?!?|import|from|require)[ \t(]*["'<]|//go:embed[ \t]+"?)"""
    r"""([^\s"'>?]+)"""
)


def files_between(graph: Graph, starts: Collection[Node], changed: Collection[str]) -> set[str]:
    """Those of nearby callees, and those through which `starts` reach any `changed` file."""
    [repo] = graph.repos
    users: dict[Node, list[Node]] = {each: [] for each in starts}
    frontier, near, steps = set(starts), set(), 0
    while frontier:
        if (steps := steps + 1) <= _STEPS_TO_INLINE + 1:
            near |= {each.path for each in frontier}
        found = set()
        for origin, target in _uses(graph, repo, frontier):
            if target not in users:
                found.add(target)
            users.setdefault(target, []).append(origin)
        frontier = found
    pending = [each for each in users if each.path in changed]
    between = set(pending)
    while pending:
        more = set(users[pending.pop()]) - between
        between |= more
        pending += more
    return near | {each.path for each in between} | _guessed(graph, repo, starts, changed)


def _guessed(
    graph: Graph, repo: str, starts: Collection[Node], changed: Collection[str]
) -> set[str]:
    """Of what `starts` may call, going by its name alone, if that uses a `changed` file itself."""
    edges = graph.edges.out_of(starts, ALL_KINDS)
    namesakes = {x.target for x in edges if x.doubt == "name" and x.target.repo == repo}
    return {user.path for user, used in _uses(graph, repo, namesakes) if used.path in changed}


def _uses(graph: Graph, repo: str, nodes: set[Node]) -> list[tuple[Node, Node]]:
    """To use a class is to use its members, and to use anything is to load its file."""
    edges = graph.edges.out_of(nodes, ALL_KINDS)
    # An import that does not resolve, such as one from `@/rates`, may mean any namesake.
    followed = (x for x in edges if x.doubt != "name" or x.kind == "import")
    uses = [(x.origin, x.target) for x in followed if x.target.repo == repo]
    uses += [(each, each._replace(key="")) for each in nodes if each.key]
    for path in {each.path for each in nodes if each.key}:
        members = ((x.node._replace(key=x.parent), x) for x in graph.symbols_in(repo, path))
        uses += [(outer, each.node) for outer, each in members if each.parent and outer in nodes]
    return uses


def loaded_among(paths: Collection[str], texts: Mapping[str, str]) -> dict[str, list[str]]:
    """Those of `paths` that `texts` include, import or embed, going by their last name."""
    users = defaultdict(list)
    for user, text in texts.items() if paths else ():
        for written in _LOADED.findall(text):
            name = PurePosixPath(written).name
            users[name].append(user)
            if written.startswith("."):  # Node tries this suffix too.
                users[f"{name}.json"].append(user)
    return {x: users[name] for x in paths if (name := PurePosixPath(x).name) in users}


def sources_of(graph: Graph, texts: Mapping[str, str]) -> Sources:
    repo, paths = literals(graph.repos), literals(texts or [""])
    calls = graph.snapshot.rows(
        f"""select r.path, r.line, r.name, any_value(s.path), any_value(s.line), any_value(s.name)
            from stored_refs r left join stored_symbols s
              on (s.source, s.path, s.key) = (r.source, r.target_path, r.target_key)
            where r.source = {repo} and r.path in ({paths}) and r.kind = 'call'
            group by r.path, r.line, r.name
            -- Two calls of one name on one line may have two targets, and a site cannot say which.
            having bool_and(r.resolved and s.path is not null)
               and count(distinct (s.path, s.key)) = 1"""
    )
    bases = graph.snapshot.rows(
        f"select distinct base_key from stored_overrides where source = {repo} and base_key <> ''"
    )
    return Sources(
        texts,
        {Site(*row[:3]): Site(*row[3:]) for row in calls if row[3] in texts},
        frozenset(key.rpartition(".")[2].partition("~")[0] for (key,) in bases),
    )
