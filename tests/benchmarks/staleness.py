#!/usr/bin/env python3
"""Anchor 200 facts in one release of a package, move to a later one, and check each verdict.

The truth comes from Python's `ast`. A docstring counts as a comment.
"""

import argparse
import ast
import random
import shutil
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from harness import Json, Workspace, commit_all, conclude, git, share, unpacked, workspace

from lorehouse.memory.evidence import anchors_for
from lorehouse.memory.place import find_place
from lorehouse.memory.storage import writing
from lorehouse.memory.trees import code_of
from warehouse.memory.facts import Author, Fact
from warehouse.workspace import Workspace as Home

FACTS = 200
MOST_FLAGGED = 0.02
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# The package, the folder of its code, and the two releases.
PAIRS = {
    "click": ("click", "src/click", "8.1.3", "8.1.8"),
    "rich": ("rich", "rich", "13.3.5", "13.9.4"),
    "flask": ("flask", "src/flask", "3.0.0", "3.1.1"),
    "jinja2": ("jinja2", "src/jinja2", "3.1.2", "3.1.6"),
    "sqlparse": ("sqlparse", "sqlparse", "0.4.4", "0.5.3"),
    "django": ("django", "django", "5.1.4", "5.2.7"),
}


class Parameter(NamedTuple):
    kind: str  # With no name, this says how the function is bound or called.
    name: str = ""
    default: str | None = None


class Symbol(NamedTuple):
    first: int
    last: int
    dump: str
    nameless: str
    parameters: tuple[Parameter, ...]  # Without annotations.


Symbols = dict[tuple[str, str], list[Symbol]]


def symbols_of(root: Path, folder: str) -> Symbols:
    """Functions, classes and methods, by path and qualified name."""
    found: Symbols = {}

    def visit(node: ast.AST, path: str, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            name = prefix
            if isinstance(child, (*FUNCTIONS, ast.ClassDef)):
                found.setdefault((path, prefix + child.name), []).append(described(child))
                name = f"{prefix}{child.name}."
            visit(child, path, name)

    for file in sorted((root / folder).rglob("*.py")):
        tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, (*FUNCTIONS, ast.ClassDef)) and ast.get_docstring(node) is not None:
                del node.body[0]
            elif isinstance(node, ast.Constant):
                node.kind = None  # The `u` of a string.
        visit(tree, file.relative_to(root).as_posix(), "")
    return found


def described(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Symbol:
    first = min(each.lineno for each in (node, *node.decorator_list))
    dump = ast.dump(node)
    nameless = dump.replace(f"name={node.name!r}", "", 1)
    parameters = tuple(parameters_of(node)) if isinstance(node, FUNCTIONS) else ()
    return Symbol(first, node.end_lineno or first, dump, nameless, parameters)


def parameters_of(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[Parameter]:
    marks = {"staticmethod", "classmethod", "property"} & {*map(ast.unparse, node.decorator_list)}
    yield from map(Parameter, [type(node).__name__, *sorted(marks)])
    given = node.args
    defaults = dict(
        zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    )
    defaults |= {x: d for x, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d}
    for kind in ("posonlyargs", "args", "vararg", "kwonlyargs", "kwarg"):
        group = getattr(given, kind) or []
        for each in group if isinstance(group, list) else [group]:
            default = ast.dump(defaults[each]) if each in defaults else None
            yield Parameter(kind, each.arg, default)


def is_unchanged(place: tuple[str, str], old: Symbols, new: Symbols) -> bool:
    """In its place, or else as a definition that the earlier release did not have."""
    [was] = old[place]
    if place in new:
        return any(each.dump == was.dump for each in new[place])
    return any(x.nameless == was.nameless for at in new.keys() - old.keys() for x in new[at])


def callee_outcomes(reason: str, old: Symbols, new: Symbols) -> list[str]:
    """What `ast` says of the callees that the reason names."""
    borne_out = only_optional = True
    for claim in reason.split("; "):
        path, _, key = claim.removeprefix("it calls ").partition(",")[0].partition("#")
        place = path, key.partition("~")[0]
        origins = [place] if place in old else [at for at in old if at[1] == place[1]]
        if not origins:
            return []
        before = old[origins[0]][-1].parameters
        after = new[place][-1].parameters if place in new else ()
        borne_out &= before != after
        only_optional &= before == tuple(x for x in after if x in before or x.default is None)
    return ["borne out"] * borne_out + ["only optional"] * (borne_out and only_optional)


def remember(space: Workspace, sources: list[str]) -> None:
    """As `learn` anchors them, but in one write, which saves reading the package 200 times."""
    place = find_place(Home(space.home), None, space.repo)
    code, author = code_of(place), Author("bench", "person")
    with writing(place, author, "Learn") as notebook:
        facts = [
            Fact(
                id=f"{n:010x}",
                text=f"Fact {n}",
                kind="finding",
                status="kept",
                author=author.name,
                authority=author.authority,
                confidence=1.0,
                created_at=datetime.now(UTC),
                evidence=anchors_for(place, notebook, [source], code=code),
            )
            for n, source in enumerate(sources)
        ]
        notebook.put(facts)


def move_to(space: Workspace, release: Path) -> None:
    git(space.repo, "rm", "-r", "--quiet", ".")
    shutil.copytree(release, space.repo, symlinks=True, dirs_exist_ok=True)
    commit_all(space.repo, "Upgrade")


def score(name: str, seed: int, show_misses: bool) -> Counter[str]:
    package, folder, *versions = PAIRS[name]
    sources = [{"registry": "pypi", "package": package, "version": each} for each in versions]
    before, after = map(unpacked, sources)
    old, new = symbols_of(before, folder), symbols_of(after, folder)
    places = random.Random(seed).sample(sorted(at for at in old if len(old[at]) == 1), FACTS)
    with workspace(sources[0]) as space:
        space.text("add", "repo", space.repo)
        remember(space, [f"{at[0]}:{old[at][0].first}-{old[at][0].last}" for at in places])
        move_to(space, after)
        facts = {each["text"]: each for each in space.json("memory", "status")["facts"]}
    counts: Counter[str] = Counter()
    for n, place in enumerate(places):
        fact, files = facts[f"Fact {n}"], (before / place[0], after / place[0])
        file_changed = not files[1].exists() or files[0].read_bytes() != files[1].read_bytes()
        outcomes = outcomes_of(fact, is_unchanged(place, old, new), file_changed, old, new)
        counts.update(outcomes)
        if show_misses and {"missed", "flagged"} & {*outcomes}:
            print(f"  {outcomes[-1]}: {'#'.join(place)}: {fact['reason']}")
    return counts


def outcomes_of(
    fact: Json, unchanged: bool, file_changed: bool, old: Symbols, new: Symbols
) -> list[str]:
    if not unchanged:
        missed = fact["state"] == "fresh"
        return ["changed", *["missed by file"] * (not file_changed), *["missed"] * missed]
    outcomes = ["unchanged", *["flagged by file"] * file_changed]
    if fact["state"] != "fresh":
        outcomes.append("flagged")
        if {each["cause"] for each in fact["evidence"]} <= {"callee", None}:
            outcomes += ["callee", *callee_outcomes(fact["reason"], old, new)]
    return outcomes


def figures(counts: Counter[str]) -> str:
    def of_unchanged(name: str) -> str:
        return f"{counts[name]} ({share(counts[name], counts['unchanged']):.1%})"

    return (
        f"missed {counts['missed']} of {counts['changed']} changed; "
        f"flagged {of_unchanged('flagged')} of {counts['unchanged']} unchanged, "
        f"{counts['callee']} for a callee's signature ({counts['borne out']} borne out, "
        f"{counts['only optional']} only new optional parameters); "
        f"whole-file hashing missed {counts['missed by file']}, "
        f"flagged {of_unchanged('flagged by file')}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(PAIRS)} (default: all)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list each miss and each flag")
    options = parser.parse_args()
    if unknown := set(options.names) - PAIRS.keys():
        parser.error(f"no such pair: {', '.join(sorted(unknown))}")
    total: Counter[str] = Counter()
    holds = True
    for name in options.names or PAIRS:
        counts = score(name, options.seed, options.misses)
        print(f"{name} {' to '.join(PAIRS[name][2:])}: {figures(counts)}", flush=True)
        holds &= not counts["missed"] and counts["flagged"] <= MOST_FLAGGED * counts["unchanged"]
        total += counts
    conclude(figures(total), holds)


if __name__ == "__main__":
    main()
