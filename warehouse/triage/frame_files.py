"""Which of a repository's files a frame may name, by the habits of each language's SDK."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from warehouse.graph.facts import Facts
from warehouse.graph.languages import language_of
from warehouse.store.snapshot import Snapshot
from warehouse.triage.model import Frame

_PACKAGES = re.compile(r".*(?:^|/)(?:site-packages|dist-packages|[^/]+\.egg)/")
_PYTHON_ITSELF = re.compile(r"/lib(?:64)?/(?:python|pypy)\d[\d.]*t?/|/Python\d*/Lib/", re.I)
_NODE_MODULES = re.compile(r".*(?:^|/)(?:node_modules|~)/(?P<name>(?:@[^/]+/)?[^/]+)/")
_NOT_THE_APPS_SCRIPT = re.compile(r"node:|internal/|ext:|[\w-]+-extension:")
_GO_LIBRARIES = re.compile(r"/pkg/mod/|(?:^|/)vendor/|@v\d|^/usr/(?:local|lib)/go[^/]*/src/")
_GO_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_ORIGIN = re.compile(r"^[a-z][\w+.-]+://[^/]*", re.I)


class Candidate(NamedTuple):
    path: str
    shared: int  # How many parts the two paths end in alike.
    # What must bear it out: nothing, the function's name or the line's text, or the text alone.
    proof: int
    same_lines: bool = True  # Not so for the source of a compiled file.


NONE, NAME, TEXT = range(3)


class FrameFiles:
    def __init__(self, snapshot: Snapshot, repo: str) -> None:
        self._snapshot, self._repo = snapshot, repo
        rows = snapshot.rows("select path from stored_files where source = ?", [repo])
        self._paths = {path for (path,) in rows}
        self._by_stem: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in sorted(self._paths):
            if language := language_of(path):
                self._by_stem[language.family, _stem(path)].append(path)

    def candidates(self, frame: Frame) -> list[Candidate]:
        full = _plain(frame.abs_path or frame.filename or "")
        if not language_of(full):
            full = _plain(frame.filename or "")
        if not full and frame.module:  # A class that was compiled without its file's name.
            full = f"{frame.module.rpartition('.')[2].partition('$')[0]}.java"
        language = language_of(full)
        if not language or not (paths := self._by_stem.get((language.family, _stem(full)))):
            return []
        rules = {"python": self._python, "script": self._script, "go": self._go, "java": self._java}
        found = rules.get(language.family, self._by_path)(frame, full, paths)
        return [each for each in found if each.shared or not each.same_lines]

    def _by_path(self, frame: Frame, full: str, paths: list[str]) -> Iterator[Candidate]:
        most = max((_shared(path, full) for path in paths), default=0)
        for path in paths:
            shared = _shared(path, full)
            is_whole = _ends_with(full, path) or _ends_with(path, _plain(frame.filename or full))
            if frame.in_app is False:
                yield Candidate(path, shared, NAME if shared > 1 else TEXT)
            else:
                yield Candidate(path, shared, NONE if is_whole and shared == most else NAME)

    def _python(self, frame: Frame, full: str, paths: list[str]) -> Iterator[Candidate]:
        installed = _PACKAGES.match(full)
        if not installed and _PYTHON_ITSELF.search(full):
            return
        if installed:  # Our own package may be installed, too.
            imported = full[installed.end() :]
        elif frame.module and frame.module != "__main__":
            file = "/__init__.py" if _stem(full) == "__init__" else ".py"
            imported = frame.module.replace(".", "/") + file
        else:
            imported = ""
        if not imported or not _ends_with(full, imported):
            yield from self._by_path(frame, full, paths)
            return
        for path in paths:
            shared = _shared(path, full)
            if not _ends_with(path, imported):
                # The repository's root may be the package, under whatever name it is deployed.
                if not installed and _ends_with(full, path):
                    yield Candidate(path, shared, TEXT)
            elif not installed and frame.in_app is not False:
                yield Candidate(path, shared, NONE)
            elif f"{path.removesuffix(imported)}__init__.py" not in self._paths:
                yield Candidate(path, shared, NAME if "/" in imported else TEXT)

    def _script(self, frame: Frame, full: str, paths: list[str]) -> Iterator[Candidate]:
        if _NOT_THE_APPS_SCRIPT.match(frame.abs_path or frame.filename or ""):
            return
        if installed := _NODE_MODULES.match(full):
            folder = self._npm_packages.get(installed["name"])
            if folder is None:
                return
            full = posixpath.join(folder, full[installed.end() :])
            frame = Frame(filename=full)
            paths = [path for path in paths if path.startswith(folder)]
        yield from self._by_path(frame, full, paths)
        if frame.in_app is not False:
            for path in paths:
                if not _shared(path, full):
                    yield Candidate(path, _shared(_bare(path), _bare(full)) - 1, NAME, False)

    def _go(self, frame: Frame, full: str, paths: list[str]) -> Iterator[Candidate]:
        if frame.module and frame.module != "main" and self._go_modules:
            imported = unquote(frame.module).removesuffix("_test")
            for module, root in self._go_modules.items():
                if f"{imported}/".startswith(f"{module}/"):
                    folder = imported.removeprefix(module).lstrip("/")
                    path = posixpath.join(root, folder, posixpath.basename(full))
                    if path in paths:
                        yield Candidate(path, _shared(path, full), NONE)
        elif not _GO_LIBRARIES.search(full):
            yield from self._by_path(frame, full, paths)

    def _java(self, frame: Frame, full: str, paths: list[str]) -> Iterator[Candidate]:
        if not frame.module:
            yield from (Candidate(path, _shared(path, full), NAME) for path in paths)
            return
        package = frame.module.rpartition("/")[2].partition("$")[0].rpartition(".")[0]
        for path in paths:
            if self._packages.get(path) == _java_package(path, package):
                yield Candidate(path, 1, NONE)

    @cached_property
    def _packages(self) -> dict[str, str]:
        sql = "select path, package from stored_modules where source = ? and family = 'java'"
        return dict(self._snapshot.rows(sql, [self._repo]))

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        named = ((_GO_MODULE.search(text), folder) for folder, text in self._manifests("go.mod"))
        return {name[1]: folder for name, folder in named if name}

    @cached_property
    def _npm_packages(self) -> dict[str, str]:
        folders = {}
        for folder, text in self._manifests("package.json"):
            with suppress(ValueError, KeyError, TypeError):
                folders[json.loads(text)["name"]] = folder
        return folders

    def _manifests(self, name: str) -> list[tuple[str, str]]:
        sql = """select path, text from stored_files
                 where source = ? and role <> 'vendored' and ends_with('/' || path, ?)"""
        rows = self._snapshot.rows(sql, [self._repo, f"/{name}"])
        return [(path.removesuffix(name), text) for path, text in rows]


def _java_package(path: str, declared: str) -> str | None:
    """As the graph stores it."""
    language = language_of(path)
    return language and language.rules().package_of(path, Facts(package=declared))


def _plain(name: str) -> str:
    """A path with forward slashes, from a path, a URL or a bundler's name for a file."""
    if origin := _ORIGIN.match(name):
        name = unquote(re.split("[?#]", name[origin.end() :])[0])
    name = name.replace("\\", "/")
    return re.sub(r"^(?:\.\./)+", "", posixpath.normpath(name)) if name else ""


def _bare(path: str) -> str:
    return posixpath.splitext(path)[0]


def _stem(path: str) -> str:
    return _bare(posixpath.basename(path))


def _ends_with(path: str, end: str) -> bool:
    return f"/{path}".endswith(f"/{end.lstrip('/')}")


def _shared(one: str, other: str) -> int:
    pairs = list(zip(reversed(one.split("/")), reversed(other.split("/")), strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))
