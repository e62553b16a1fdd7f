"""What package.json, tsconfig.json and jsconfig.json say about where modules are."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from warehouse.graph.linking.project import Project, join

Json = dict[str, Any]

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")


class Aliases(NamedTuple):
    """A compiler configuration's `baseUrl` and `paths`."""

    base: str | None = None
    paths: Json | None = None
    paths_folder: str = ""  # Where `paths` start from if there is no base.


def read_json(project: Project, path: str) -> Json:
    """Allows comments and trailing commas. Empty if the file is missing or broken."""
    return project.memo.get(("json", path), {}, _read_json, project, path)


def _read_json(project: Project, path: str) -> Json:
    text = (project.text(path) or "").removeprefix("\ufeff")
    try:
        return _object(json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
    except (ValueError, RecursionError):
        return {}


def packages(project: Project) -> dict[str, list[str]]:
    """The folders of the repository's own packages, by name."""
    return project.memo.get("script packages", {}, _packages, project)


def _packages(project: Project) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in project.named("package.json"):
        if "node_modules/" not in path:
            name = read_json(project, path).get("name")
            if isinstance(name, str) and name:
                found.setdefault(name, []).append(posixpath.dirname(path))
    return found


def split_package(specifier: str) -> tuple[str, str]:
    """The package's name, and the path inside it."""
    steps = specifier.split("/")
    length = 2 if specifier.startswith("@") else 1
    return "/".join(steps[:length]), "/".join(steps[length:])


def nearest(project: Project, folder: str, *names: str) -> str | None:
    while True:
        for name in names:
            if project.has_file(path := join(folder, name)):
                return path
        if not folder:
            return None
        folder = posixpath.dirname(folder)


def aliases_for(project: Project, folder: str) -> Aliases:
    return project.memo.get(("script aliases", folder), Aliases(), _aliases_for, project, folder)


def _aliases_for(project: Project, folder: str) -> Aliases:
    path = nearest(project, folder, "tsconfig.json", "jsconfig.json")
    if path is None:
        return Aliases()
    # A configuration may only list others, as the usual split into app and tooling does.
    listed = read_json(project, path).get("references")
    references = [_object(each).get("path") for each in listed] if isinstance(listed, list) else []
    siblings = [join(posixpath.dirname(path), x) for x in strings(references) if ".json" in x]
    found = (_aliases_in(project, each, ()) for each in (path, *siblings))
    return next((each for each in found if each != Aliases()), Aliases())


def _aliases_in(project: Project, path: str, extending: tuple[str, ...]) -> Aliases:
    if path in extending:
        return Aliases()
    settings, folder, found = read_json(project, path), posixpath.dirname(path), Aliases()
    for specifier in strings(settings.get("extends")):
        if parent := _extended(project, folder, specifier):
            inherited = _aliases_in(project, parent, (*extending, path))
            base = found.base if inherited.base is None else inherited.base
            found = (inherited if inherited.paths else found)._replace(base=base)
    options = _object(settings.get("compilerOptions"))
    if isinstance(base := options.get("baseUrl"), str):
        found = found._replace(base=join(folder, base))
    if "paths" in options:
        found = found._replace(paths=_object(options["paths"]), paths_folder=folder)
    return found


def _extended(project: Project, folder: str, specifier: str) -> str | None:
    name, inside = split_package(specifier)
    stems = (
        [join(folder, specifier)]
        if specifier.startswith(".")
        else [join(each, inside) for each in packages(project).get(name, ())]
    )
    paths = (x for stem in stems for x in (stem, f"{stem}.json", join(stem, "tsconfig.json")))
    return next(filter(project.has_file, paths), None)


def mapped(patterns: Json, specifier: str) -> list[str]:
    """The targets of the key that fits `specifier` best. A key may hold one `*`."""
    if specifier in patterns:
        return list(strings(patterns[specifier]))
    for pattern in sorted(patterns, key=lambda each: -each.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier[len(before) :].endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            return [target.replace("*", middle) for target in strings(patterns[pattern])]
    return []


def strings(value: object) -> Iterator[str]:
    """Every string in a value, whichever lists and conditions it is under."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
