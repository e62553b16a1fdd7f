"""A repository's source code by folder, and how those depend on each other."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import takewhile

import msgspec

from warehouse.context.reading import first_sentence
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals

_ABOUT_HOW_MANY = 16
_MOST_SYMBOLS = 4
_FILES_OF_A_SMALL_FOLDER = 8
OPENERS = ("__init__.py", "doc.go", "mod.rs", "lib.rs")
_PACKAGE_COMMENT = re.compile(
    r'(?:\A(?:#.*\n|\s)*r?"""\s*|^//! ?|^(?:// |/\*\s*|)(?=Package ))([^"\n]+)', re.MULTILINE
)


class Module(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # A folder with its slash, which holds all below it that no other module does.
    about: str  # The first sentence of its package's comment.
    files: int
    lines: int
    symbols: list[str]  # Those that most other files use.
    uses: dict[str, int]  # Resolved references into other modules, the most first.
    used_by: dict[str, int]


def modules_of(graph: Graph, repo: str) -> list[Module]:
    """The largest first. The largest folders are split until there are enough."""
    scope = f"source = {literals([repo])}"
    rows = graph.snapshot.rows(
        f"select path, lines from stored_files where {scope} and role = 'source'"
    )
    sizes: dict[str, int] = {path: lines for path, lines in rows if language_of(path)}
    members = grouped(sizes, _ABOUT_HOW_MANY)
    home = {path: name for name, paths in members.items() for path in paths}
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    used_by: dict[str, Counter[str]] = defaultdict(Counter)
    offered: dict[str, Counter[str]] = defaultdict(Counter)
    for path, target, key, count in graph.snapshot.rows(
        f"""select path, target_path, split_part(target_key, '.', 1), count(*) from stored_refs
            where {scope} and resolved and target_path <> path group by all order by all"""
    ):
        if path in home and target in home:
            is_across = home[path] != home[target]
            if key and not key.startswith("_"):
                offered[home[target]][key.partition("~")[0]] += 1 + 2 * is_across
            if is_across:
                uses[home[path]][home[target]] += count
                used_by[home[target]][home[path]] += count
    abouts = _abouts(graph, scope, members)
    modules = [
        Module(
            name=name,
            about=abouts.get(name, ""),
            files=len(paths),
            lines=sum(sizes[path] for path in paths),
            symbols=[key for key, _ in offered[name].most_common(_MOST_SYMBOLS)],
            uses=dict(uses[name].most_common()),
            used_by=dict(used_by[name].most_common()),
        )
        for name, paths in members.items()
    ]
    return sorted(modules, key=lambda each: (-each.lines, each.name))


def grouped(sizes: dict[str, int], wanted: int) -> dict[str, list[str]]:
    """The files of about `wanted` modules, by name. `sizes` has each file's lines."""
    groups = {"": sorted(sizes)} if sizes else {}
    settled: set[str] = set()
    while (open_ones := groups.keys() - settled) and len(groups) < wanted:
        folder = max(sorted(open_ones), key=lambda name: sum(sizes[x] for x in groups[name]))
        settled.add(folder)
        if len(groups[folder]) > _FILES_OF_A_SMALL_FOLDER or len(groups) == 1:
            for path in groups.pop(folder):
                inner, slash, _ = path.removeprefix(folder).partition("/")
                groups.setdefault(f"{folder}{inner}/" if slash else folder, []).append(path)
    named = {posixpath.commonpath([posixpath.dirname(x) for x in xs]): xs for xs in groups.values()}
    return {f"{folder or '.'}/": paths for folder, paths in named.items()}


def _abouts(graph: Graph, scope: str, names: Collection[str]) -> dict[str, str]:
    paths = {f"{name}{file}".removeprefix("./"): name for name in names for file in OPENERS}
    rows = graph.snapshot.rows(
        f"""select path, text[:3000] from stored_files
            where {scope} and path in ({literals(paths or [""])})"""
    )
    return {paths[path]: found[0] for path, text in rows if (found := package_comment(text))}


def package_comment(text: str) -> tuple[str, int] | None:
    """The first sentence of what a file says of itself or its package, and its line."""
    if found := _PACKAGE_COMMENT.search(text):
        whole = text[found.start(1) :].partition('"""')[0].partition("*/")[0]
        if found[0].startswith("//"):
            comment = takewhile(lambda line: line.startswith("//"), f"//{whole}".split("\n"))
            whole = "\n".join(line.lstrip("/! ") for line in comment)
        prose = re.sub(r"\A.*\n[=~^-]{3,}\n", "", whole)  # A title says only its name.
        return first_sentence(prose), text.count("\n", 0, found.start(1)) + 1
    return None
