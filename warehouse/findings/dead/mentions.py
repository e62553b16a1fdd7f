"""Looks at every place where a suspect's name is written, since the graph sees only code.

A mention keeps a symbol alive unless it is shown to be something else: a part of the symbol
itself, a plain comment, a namesake's definition, or a resolved use of a namesake.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from posixpath import dirname
from typing import Literal, NamedTuple

from tree_sitter import Node

from warehouse.findings.dead.conventions import conventions_of
from warehouse.findings.dead.lineage import Lineage
from warehouse.findings.dead.privacy import Suspect
from warehouse.findings.parsed import ParsedFile, parsed_files
from warehouse.store.snapshot import Snapshot, literals

_NAMES_A_SEARCH = 400  # With many more, the regular expression leaves RE2's fast path.
# Comments that a tool reads: directives, types, links in documentation, and examples.
_LIVE_COMMENT = re.compile(rb"^//(go:|export | ?\+\w)|^# *type:|@\w|>>>|```|\[`")
_OWN_RECEIVER = re.compile(rb"(?<![\w.])(self|cls|this)(\.#?|->|::)$")
_RECEIVER = re.compile(rb"(\.#?|->)\s*$")
_LOOK_BACK = 40
_IN_AN_INTERFACE = {"method_elem", "method_spec", "method_signature"}


class Mention(NamedTuple):
    path: str
    line: int
    kind: Literal["comment", "namesake"]


class _Namesakes(NamedTuple):
    """By path, line and name."""

    defined: dict[tuple[str, int, str], str]  # The key of its parent.
    resolved: dict[tuple[str, int, str], list[str]]  # The ids of the targets.


def unmentioned(
    snapshot: Snapshot, repo: str, suspects: Sequence[Suspect], lineage: Lineage
) -> dict[Suspect, list[Mention]]:
    """The suspects that no mention keeps alive, each with its harmless mentions in `repo`."""
    left: dict[Suspect, list[Mention]] = {each: [] for each in suspects}
    for is_own in (True, False):
        by_name = defaultdict(list)
        for suspect in (x for x in left if is_own or x.reach == "everywhere"):
            for name in suspect.spellings:
                by_name[name].append(suspect)
        files = snapshot.view_of("files", [repo]) if is_own else _elsewhere(snapshot, repo)
        for source, names_by_path in _files_naming(snapshot, files, sorted(by_name)).items():
            namesakes = _namesakes(snapshot, source, set().union(*names_by_path.values()))
            for file in parsed_files(snapshot, source, names_by_path):
                for suspect, name in ((x, n) for n in names_by_path[file.path] for x in by_name[n]):
                    if suspect not in left or not _is_in_reach(suspect, file.path):
                        continue
                    found = list(_mentions(suspect, name, file, is_own, namesakes, lineage))
                    if None in found:
                        del left[suspect]
                    elif is_own:
                        left[suspect] += filter(None, found)
    return left


def _elsewhere(snapshot: Snapshot, repo: str) -> str:
    """The repositories that import this one, and the configuration of all the others."""
    name = literals([repo])
    return f"""(from stored_files where source <> {name} and source in ({literals(snapshot.repos)})
        and (role = 'config'
             or source in (select repo from stored_cross_links where target_repo = {name})))"""


def _files_naming(
    snapshot: Snapshot, files: str, names: Sequence[str]
) -> dict[str, dict[str, set[str]]]:
    found: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for start in range(0, len(names), _NAMES_A_SEARCH):
        pattern = rf"\b(?:{'|'.join(names[start : start + _NAMES_A_SEARCH])})\b"
        rows = snapshot.rows(
            f"""select source, path, list_distinct(regexp_extract_all(text, $1))
                from {files} where regexp_matches(text, $1)""",
            [pattern],
        )
        for source, path, named in rows:
            found[source][path].update(named)
    return found


def _namesakes(snapshot: Snapshot, repo: str, names: Collection[str]) -> _Namesakes:
    listed = literals(names)
    definitions = snapshot.rows(
        f"""select path, line, ltrim(name, '#') as bare, parent
            from {snapshot.view_of("symbols", [repo])} where bare in ({listed})"""
    )
    uses = snapshot.rows(
        f"""select path, line, ltrim(name, '#') as bare,
                   list(concat(source, ':', target_path, '#', target_key))
            from {snapshot.view_of("refs", [repo])} where bare in ({listed}) group by all
            having bool_and(not by_name and (resolved or external is not null))"""
    )
    return _Namesakes(*({row[:3]: row[3] for row in rows} for rows in (definitions, uses)))


def _is_in_reach(suspect: Suspect, path: str) -> bool:
    own = suspect.symbol.path
    return {"file": path == own, "folder": dirname(path) == dirname(own)}.get(suspect.reach, True)


def _mentions(
    suspect: Suspect,
    name: str,
    file: ParsedFile,
    is_own: bool,
    namesakes: _Namesakes,
    lineage: Lineage,
) -> Iterator[Mention | None]:
    """Ends with None at the first that may be a use."""
    is_home = is_own and file.path == suspect.symbol.path
    seen: Counter[int] = Counter()
    for found in re.finditer(rf"\b{name}\b".encode(), file.source):
        if is_home and found.start() in suspect.span:
            continue
        node = file.root and file.root.descendant_for_byte_range(*found.span())
        if not node:
            yield None
            return
        line = file.source.count(b"\n", 0, found.start()) + 1
        if comment := _comment_around(node):
            yield None if _is_read_by_a_tool(comment, file) else Mention(file.path, line, "comment")
            continue
        seen[line] += 1
        place = (file.path, line, name)
        if seen[line] > (place in namesakes.defined) + (place in namesakes.resolved):
            is_harmless = False
        elif suspect.symbol.id in namesakes.resolved.get(place, ()):
            is_harmless = False  # As by a Go type's methods, which stand outside it.
        elif suspect.is_member and node.parent and node.parent.type in _IN_AN_INTERFACE:
            is_harmless = False
        elif place in namesakes.defined and seen[line] == 1:
            is_harmless = _is_unrelated(suspect, file.path, namesakes.defined[place], lineage)
        else:
            # A declared type may stand for another class with the same members.
            before = file.source[max(0, found.start() - _LOOK_BACK) : found.start()]
            is_harmless = not (
                suspect.is_member and _RECEIVER.search(before) and not _OWN_RECEIVER.search(before)
            )
        yield Mention(file.path, line, "namesake") if is_harmless else None


def _comment_around(node: Node) -> Node | None:
    return next((x for x in (node.parent, node) if x and "comment" in x.type), None)


def _is_read_by_a_tool(comment: Node, file: ParsedFile) -> bool:
    return bool(_LIVE_COMMENT.search(comment.text or b"")) or 'import "C"' in file.text


def _is_unrelated(suspect: Suspect, path: str, parent: str, lineage: Lineage) -> bool:
    """Whether a namesake is neither its overload, its declaration nor in its family of classes."""
    conventions = conventions_of(path)
    return not (
        (path, parent)
        in {(suspect.symbol.path, suspect.symbol.parent), *lineage.relatives(suspect)}
        or (conventions and re.search(conventions.declaration_files, path))
    )
