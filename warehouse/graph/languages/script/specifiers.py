"""From an import's specifier to the source file that it means."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from warehouse.graph.languages.script import configuration
from warehouse.graph.languages.script.configuration import mapped, read_json, strings
from warehouse.graph.linking.project import File, Project, join

# Implementations come before declarations, since they are what runs.
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts")
_SOURCES = {
    ".js": (".ts", ".tsx", ".js", ".jsx", ".d.ts"),
    ".jsx": (".tsx", ".jsx"),
    ".mjs": (".mts", ".mjs", ".d.mts"),
    ".cjs": (".cts", ".cjs", ".d.cts"),
}
_BUILT_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_BUILT_FOLDER = re.compile(r"_?(dist|build|lib|out|output|types|typings|cjs|commonjs|umd|esm?\d*)")
_ENTRY_FIELDS = ("source", "module", "main", "types", "typings")


def find_file(project: Project, folder: str, specifier: str) -> File | None:
    """The file that code in `folder` gets by importing `specifier`."""
    if specifier.startswith("."):
        return _at(project, join(folder, specifier))
    aliases = configuration.aliases_for(project, folder)
    start = aliases.paths_folder if aliases.base is None else aliases.base
    paths = [join(start, target) for target in mapped(aliases.paths or {}, specifier)]
    if aliases.base is not None:
        paths.append(join(aliases.base, specifier))
    found = _first(_at(project, path) for path in paths)
    return found or _in_packages(project, folder, specifier)


def _in_packages(project: Project, folder: str, specifier: str) -> File | None:
    if specifier.startswith("#"):
        manifest = configuration.nearest(project, folder, "package.json") or ""
        imports = read_json(project, manifest).get("imports")
        targets = mapped(imports, specifier) if isinstance(imports, dict) else []
        return _source_of(project, posixpath.dirname(manifest), targets)
    name, inside = configuration.split_package(specifier)
    roots = configuration.packages(project).get(name, [])
    closest = sorted(roots, key=lambda x: (-len(posixpath.commonpath([x, folder])), x.count("/")))
    return _first(_in_package(project, root, inside) for root in closest)


def _in_package(project: Project, root: str, inside: str) -> File | None:
    manifest = read_json(project, join(root, "package.json"))
    exports = manifest.get("exports")
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    targets = mapped(exports, f"./{inside}" if inside else ".")
    if not inside:
        targets += strings([manifest.get(field) for field in _ENTRY_FIELDS])
    return _source_of(project, root, [*targets, inside or "index"])


def _source_of(project: Project, root: str, targets: list[str]) -> File | None:
    """Packages point at what they build, which is seldom committed and never what is edited."""
    stems = [_BUILT_SUFFIX.sub("", join(target)) for target in targets]
    paths = (join(root, path) for stem in stems for path in _unbuilt(stem))
    return _first(_file_or_index(project, path) for path in paths)


def _unbuilt(stem: str) -> Iterator[str]:
    steps = stem.split("/")
    tails = []
    while len(steps) > 1 and _BUILT_FOLDER.fullmatch(steps[0]):
        steps = steps[1:]
        tails.append("/".join(steps))
    yield from (f"{folder}/{tail}" for tail in tails for folder in ("src", "source"))
    yield stem
    yield from (f"{folder}{tail}" for tail in tails for folder in ("", "lib/"))
    yield f"src/{stem}"


def _at(project: Project, path: str) -> File | None:
    if found := _file_or_index(project, path):
        return found
    return _in_package(project, path, "") if project.has_file(join(path, "package.json")) else None


def _file_or_index(project: Project, path: str) -> File | None:
    stem, suffix = posixpath.splitext(path)
    if suffix in _SUFFIXES:
        named = (project.file(stem + each) for each in _SOURCES.get(suffix, (suffix,)))
        if found := _first(named):
            return found
    stems = (path, join(path, "index"))
    return _first(project.file(stem + suffix) for stem in stems for suffix in _SUFFIXES)


def _first(files: Iterable[File | None]) -> File | None:
    return next(filter(None, files), None)
