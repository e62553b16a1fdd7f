"""What pytest's settings keep out of the suite. A test that is named would run regardless."""

import configparser
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise
from posixpath import basename, join, normpath
from typing import Any

from warehouse.selection.fitting import Suite
from warehouse.selection.nesting import holds, lineage

# In the order that pytest tries them, each with its section.
_SECTIONS = {
    "pytest.toml": "pytest",
    "pytest.ini": "pytest",
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
_NOT_ENTERED = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv")


def settings_paths(folder: str) -> list[str]:
    return [normpath(join(folder, name)) for name in _SECTIONS]


def ignored_by(words: Sequence[str]) -> list[str]:
    pairs = pairwise(["", *words])
    joined = (f"--ignore={word}" if before == "--ignore" else word for before, word in pairs)
    return [each.removeprefix("--ignore=") for each in joined if each.startswith("--ignore=")]


def as_configured(suite: Suite, texts: Mapping[str, str]) -> Suite:
    """`texts` are those of `settings_paths` that exist. If they cannot be read, nothing is lost."""
    try:
        settings = next((x for x in map(_section, texts.items()) if x is not None), None)
        if settings is None:
            return suite
        roots, options = _words(settings.get("testpaths", ())), _words(settings.get("addopts", ()))
        closed = _words(settings.get("norecursedirs", _NOT_ENTERED))
    except (ValueError, TypeError, AttributeError, configparser.Error):
        return suite
    folder = suite.project.folder
    known = {each for path in suite.project.files for each in lineage(path)}
    named = [normpath(join(folder, each)) for each in roots]
    within = suite.within or (named if known.issuperset(named) else [])  # A glob is not known.
    starts = within or ([] if named else [folder])
    skipped = [
        each
        for each in known.difference(suite.project.files)
        if any(fnmatchcase(basename(each), pattern) for pattern in closed)
        and any(holds(start, each) for start in starts)
        and not any(holds(each, start) for start in starts)
    ]
    ignored = [normpath(join(folder, each)) for each in ignored_by(options)]
    without = [each for each in (*ignored, *skipped) if not any(holds(each, x) for x in within)]
    return replace(suite, within=within, without=[*suite.without, *without])


def _section(file: tuple[str, str]) -> Mapping[str, Any] | None:
    name, text = basename(file[0]), file[1]
    absent: dict[str, Any] | None = {} if name.startswith("pytest.") else None
    if name.endswith(".toml"):
        table = tomllib.loads(text)
        for key in _SECTIONS[name].split("."):
            table = table.get(key, {})
        return table.get("ini_options", table) or absent
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return parser[_SECTIONS[name]] if parser.has_section(_SECTIONS[name]) else absent


def _words(value: Any) -> list[str]:
    return shlex.split(value) if isinstance(value, str) else [str(each) for each in value]
