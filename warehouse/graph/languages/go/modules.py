"""From an import path to the folder that holds the package."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from warehouse.graph.languages.go.lowering import PACKAGE_NAME
from warehouse.graph.linking.project import Project, join

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_LOCAL_REPLACEMENT = re.compile(
    r'^\s*(?:replace\s+)?"?([^\s"/][^\s"]*)"?(?:\s+v\S+)?\s*=>\s*"?(\.[^\s"]*)', re.MULTILINE
)
_VERSION = re.compile(r"[./]v\d+$")
_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "golang.org")  # Host, owner, repository.


class Root(NamedTuple):
    """A folder that holds the packages whose import paths start with `prefix`."""

    prefix: str
    folder: str
    seen_from: str = ""  # A replacement holds only within the module that asks for it.


def package_in(folder: str) -> str:
    return f"go:{folder}"


def usual_name(specifier: str) -> str:
    """What a package is most likely called, going by its import path alone."""
    last = posixpath.basename(_VERSION.sub("", specifier))
    return re.sub(r"^go[-.]|[-.]go$", "", last).replace("-", "")


def is_standard(specifier: str) -> bool:
    return "." not in specifier.partition("/")[0]


def module_roots(project: Project) -> list[Root]:
    roots = []
    for path in project.named("go.mod"):
        folder, text = posixpath.dirname(path), project.text(path) or ""
        if "/vendor/" not in f"/{path}":
            roots += [Root(name, folder) for name in _MODULE.findall(text)[:1]]
            replaced = _LOCAL_REPLACEMENT.findall(text)
            roots += [Root(name, join(folder, to), f"{folder}/") for name, to in replaced]
    return roots


def find_package(project: Project, importer: str, specifier: str) -> str | None:
    packages = map(package_in, _folders(project, posixpath.dirname(importer), specifier))
    return next(filter(project.has_package, packages), None)


def _folders(project: Project, here: str, specifier: str) -> Iterator[str]:
    """Where the package may be, the likeliest first."""
    if specifier.startswith("."):
        yield join(here, specifier)
        return
    roots: list[Root] = project.memo.get("go roots", [], module_roots, project)
    matching = [
        root
        for root in roots
        if f"{specifier}/".startswith(f"{root.prefix}/") and _is_within(here, root.seen_from)
    ]
    matching.sort(
        key=lambda root: (len(root.prefix), len(root.seen_from), _is_within(here, root.folder)),
        reverse=True,
    )
    for root in matching:
        yield join(root.folder, specifier[len(root.prefix) + 1 :])
    for vendor in reversed(project.named("vendor/")):
        if _is_within(here, vendor.removesuffix("vendor/")):
            yield vendor + specifier
    if not any(_is_within(here, root.folder) for root in roots):
        yield from _folders_without_module(project, specifier)


def _folders_without_module(project: Project, specifier: str) -> Iterator[str]:
    """The repository is a GOPATH, or else is itself at some prefix of the import path."""
    for source in project.named("src/"):
        yield source + specifier
    if is_standard(specifier):
        return
    yield specifier
    steps = specifier.split("/")
    root, shortest = package_in(""), 3 if steps[0] in _FORGES else 2
    for length in range(shortest, len(steps) + 1):
        name = usual_name("/".join(steps[:length]))
        is_only_clue = length == shortest and not project.has_package(root)
        if is_only_clue or project.files_binding(root, PACKAGE_NAME + name):
            yield "/".join(steps[length:])


def _is_within(path: str, folder: str) -> bool:
    return not folder.strip("/") or f"{path}/".startswith(f"{folder.rstrip('/')}/")
