"""Finds the private functions, and the one class of a file, that only changed their names.

The new version is then read with the old names. That is sound whichever pairs are found, as long
as each old name is gone and each new name was never used.
"""

import re
from collections import defaultdict
from dataclasses import replace

from warehouse.verify.normal.declarations import Declaration
from warehouse.verify.normal.forms import Renames
from warehouse.verify.normal.versions import Version, Versions

_OWN_NAME = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "__name__", "__qualname__"}


def find_renames(versions: Versions) -> dict[str, Renames]:
    shared = (
        x for x in versions.changed_paths if x in versions.old.files and x in versions.new.files
    )
    found = {path: _renames(versions, path) for path in shared}
    return {path: each for path, each in found.items() if any(each)}


def _renames(versions: Versions, path: str) -> Renames:
    classes = _renamed_class(versions, path)
    sides = versions.old, versions.new
    lone = [_lone_functions(x, versions.other(x), path) for x in sides]
    alike: dict[tuple[str, bytes], tuple[list[Declaration], ...]] = defaultdict(lambda: ([], []))
    for side, (version, functions) in enumerate(zip(sides, lone, strict=True)):
        masks = {x.names[0]: "" for x in functions}
        normaliser = replace(version.normaliser(path), renames=Renames(masks, masks, classes))
        for each in functions if all(lone) else ():
            form = normaliser.form(each.nodes, each.name_nodes)
            if not form.words & _OWN_NAME:
                alike[classes.get(each.owner, each.owner), form.digest][side].append(each)
    pairs = [(old[0], new[0]) for old, new in alike.values() if len(old) == len(new) == 1]
    functions_by_name = {new.names[0]: old.names[0] for old, new in pairs if not new.owner}
    methods = {new.names[0]: old.names[0] for old, new in pairs if new.owner}
    return Renames(functions_by_name, methods, classes)


def _renamed_class(versions: Versions, path: str) -> dict[str, str]:
    if not versions.new.dialect.layout.renames_only_class:
        return {}
    old, new = (
        [x.names[0] for x in version.files[path] if x.kind == "type" and not x.parent and x.names]
        for version in (versions.old, versions.new)
    )
    if len(old) != 1 or len(new) != 1 or _uses(versions.new, old[0]) or _uses(versions.old, new[0]):
        return {}
    return {new[0]: old[0]}


def _lone_functions(version: Version, other: Version, path: str) -> list[Declaration]:
    """Private ones whose names are their own, and unknown to the other version."""
    return [
        each
        for each in version.files[path]
        if each.kind == "function"
        and len(each.nodes) == len(each.names) == 1
        and version.dialect.layout.private.match(each.text)
        and each.names[0] not in other.named
        and sum(x.kind != "prototype" for x in version.named[each.names[0]]) == 1
        and not _uses(other, each.names[0])
        and not _is_exposed(version, each)
    ]


def _is_exposed(version: Version, function: Declaration) -> bool:
    """Another class might mean something else by its name, or another file call it unchanged."""
    name = function.names[0]
    users = [x for x in _users(version, name) if not x.is_head]
    outer = function.parent
    # What is private by custom alone may override a base's method.
    is_by_custom = name.startswith("_") and version.dialect.layout.files_are_scopes
    if outer and is_by_custom and version.form(outer).mentions:
        return True
    if name in (version.sources.overridden or ()):
        return True
    return any(
        x.path != function.path or (outer and outer.kind == "type" and x.owner != function.owner)
        for x in users
    )


def _uses(version: Version, name: str) -> bool:
    return bool(_users(version, name))


def _users(version: Version, name: str) -> list[Declaration]:
    written = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    return [
        each
        for path, found in version.files.items()
        if name in version.sources.texts[path]
        for each in found
        if written.search(each.text) and name in version.form(each).words
    ]
