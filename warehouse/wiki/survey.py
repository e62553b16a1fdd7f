"""What one repository's graph holds, read once for all pages. No other source has a say in it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from math import log2, sqrt
from typing import Any, NamedTuple

from warehouse.context.modules import OPENERS, grouped, package_comment
from warehouse.graph.languages import language_of
from warehouse.graph.queries.graph import Graph
from warehouse.memory.note_names import digest
from warehouse.store.snapshot import literals

_FILES_FOR_A_MODULE = 15
_FEWEST_MODULES, _MOST_MODULES = 16, 48
_IF_DESCRIBED = 1.5  # What its authors troubled to describe ranks higher.
_PUBLIC_NAME = re.compile(r"(?!_|default(_\d+)?$)[\w$]+")


class Folder(NamedTuple):
    """A module, as other pages refer to it."""

    name: str
    slug: str


class File(NamedTuple):
    path: str
    blob: str
    role: str
    lines: int


class Definition(NamedTuple):
    """One at the top of its file."""

    path: str
    key: str
    name: str
    kind: str
    line: int
    doc: str
    users: int  # Other source files.
    tests: int  # Test files.
    weight: float  # Its rank.


class Use(NamedTuple):
    """Resolved references from one module into another."""

    origin: Folder
    target: Folder
    references: int
    names: list[str]  # The most used first.
    path: str  # The file with the most of them.


class Survey:
    def __init__(self, graph: Graph, repo: str) -> None:
        self.graph, self.repo = graph, repo
        self.scope = f"source = {literals([repo])}"
        rows = self.rows("path, blob, role, lines", "stored_files", "order by path")
        self.files = {row[0]: File(*row) for row in rows}
        sources = (x for x in self.files.values() if x.role == "source" and language_of(x.path))
        sizes = _without_compiled({each.path: each.lines for each in sources})
        wanted = min(max(len(sizes) // _FILES_FOR_A_MODULE, _FEWEST_MODULES), _MOST_MODULES)
        groups = grouped(sizes, wanted)
        names = sorted(groups, key=lambda name: (-sum(sizes[x] for x in groups[name]), name))
        self.modules = {Folder(*each): groups[each[0]] for each in _slugs(names).items()}
        self.home = {path: folder for folder, paths in self.modules.items() for path in paths}

    def rows(self, columns: str, table: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.graph.snapshot.rows(f"select {columns} from {table} where {self.scope} {rest}")

    def comments(self, paths: Iterable[str]) -> dict[str, tuple[str, int]]:
        """What each file says of itself, and on which line."""
        among = f"and path in ({literals(paths) or 'null'})"
        rows = self.rows("path, text[:3000]", "stored_files", among)
        return {path: found for path, text in rows if (found := package_comment(text)) and found[0]}

    @cached_property
    def abouts(self) -> dict[Folder, tuple[str, str, int]]:
        """Each package's comment, with its path and line."""
        openers = {
            f"{folder.name}{name}".removeprefix("./"): folder
            for folder in self.modules
            for name in (*OPENERS, f"{posixpath.basename(folder.name[:-1]) or self.repo}.go")
        }
        found = sorted(self.comments(openers.keys() & self.files.keys()).items())
        return {openers[path]: (text, path, line) for path, (text, line) in found}

    @cached_property
    def references(self) -> list[tuple[str, str, str, int, bool]]:
        """Between files: from, to, the outermost definition, how many, and if any is a real use."""
        rows = self.rows(
            "path, target_path, split_part(coalesce(target_key, ''), '.', 1), count(*),"
            "bool_or(kind not in ('type', 'import'))",
            "stored_refs",
            "and resolved and target_path <> path group by all order by all",
        )
        return [row for row in rows if row[1] in self.home and row[0] in self.files]

    @cached_property
    def definitions(self) -> list[Definition]:
        """Those that are large and widely used come first."""
        users: dict[tuple[str, str], Counter[Folder | None]] = defaultdict(Counter)  # None: tests.
        used = set()
        for path, target, key, _, is_real in self.references:
            if path in self.home or self.files[path].role == "test":
                users[target, key][self.home.get(path)] += 1
            if is_real:
                used.add((target, key))
        found = []
        for path, key, name, kind, line, doc, length in self.rows(
            "path, key, name, kind, line, coalesce(doc, '')[:600], end_line - start_line + 1",
            "stored_symbols",
            "and parent = '' and not is_test and not contains(key, '.')",
        ):
            if path in self.home and (kind != "variable" or (path, key) in used):
                files = users[path, key]
                # Forty alike files of one module say less than a few from each of several.
                reach = sum(sqrt(n) for n in sorted(files.values())) + 0.1
                weight = reach * log2(length + 2) * (_IF_DESCRIBED if doc else 1)
                counts = (files.total() - files[None], files[None])
                found.append(Definition(path, key, name, kind, line, doc, *counts, weight))
        return sorted(found, key=lambda each: (-each.weight, each.path, each.line, each.key))

    @cached_property
    def uses(self) -> list[Use]:
        """The heaviest first."""
        names: dict[tuple[Folder, Folder], Counter[str]] = defaultdict(Counter)
        files: dict[tuple[Folder, Folder], Counter[str]] = defaultdict(Counter)
        for path, target, key, count, _ in self.references:
            if path in self.home and (pair := (self.home[path], self.home[target]))[0] != pair[1]:
                names[pair][key.partition("~")[0]] += count
                files[pair][path] += count
        found = [
            Use(*pair, each.total(), _commonest(names[pair], 3), each.most_common(1)[0][0])
            for pair, each in files.items()
        ]
        return sorted(found, key=lambda use: (-use.references, use.origin, use.target))


def is_public(definition: Definition) -> bool:
    return bool(_PUBLIC_NAME.fullmatch(definition.name))


def _without_compiled(sizes: dict[str, int]) -> dict[str, int]:
    """A published package may hold `x.js` and `x.d.ts` beside the `src/x.ts` they came from."""
    stems = {_stem(path): path for path in sizes}
    origins = {path: stems.get(f"src/{_stem(path)}") for path in sizes}
    return {path: n for path, n in sizes.items() if origins[path] in (None, f"src/{path}")}


def _stem(path: str) -> str:
    return re.sub(r"(\.d)?\.\w+$", "", path)


def _commonest(names: Counter[str], most: int) -> list[str]:
    return [name for name, _ in names.most_common() if name][:most]


def _slugs(names: list[str]) -> dict[str, str]:
    plain = {x: re.sub("[^a-z0-9_]+", "-", x.lower()).strip("-")[-80:] or "root" for x in names}
    taken = Counter(plain.values())
    return {
        name: f"modules/{slug}" + f"-{digest(name, 6)}" * (taken[slug] > 1)
        for name, slug in plain.items()
    }
