"""Examples that run as tests. The graph holds none of their code."""

import re
from collections.abc import Iterator

from warehouse.graph.languages import language_of
from warehouse.selection.code import Code
from warehouse.selection.languages.python.suite import Suite, matches
from warehouse.selection.leads import FileChange, Lead, Runs, Tests

_PROMPT = re.compile(r"^[ \t]*>>> .*", re.MULTILINE)
_EXAMPLE = re.compile(r"^[ \t]*>>> .*(?:\n[ \t]*\S.*)*", re.MULTILINE)  # With its output.
_GLOB = re.compile(r"""--doctest-glob[\s=,\\"']+([^\s,\\"']+)""")
_USUAL_GLOB = "test*.txt"


def collected(code: Code) -> Iterator[Lead]:
    """The files in which pytest finds some."""
    modules = [x for x in code.roles if x.endswith(".py")]
    paths = [x for x in code.roles if _is_collected_text(code, x)] if modules else []
    if "doctest-modules" in code.kept(Suite).settings:
        paths += modules
    for path, text in code.texts(paths).items():
        if _PROMPT.search(text):
            yield Tests(path, "has doctests, which may run any code")


def in_changed_file(code: Code, change: FileChange) -> Iterator[Lead]:
    """In a module, this finds new examples. The comparison of docstrings finds edited ones."""
    pattern = _PROMPT if change.path.endswith(".py") else _EXAMPLE
    if pattern.findall(change.old or "") != pattern.findall(change.new or ""):
        yield from changed(code, change.path)


def changed(code: Code, path: str) -> Iterator[Lead]:
    """A project that mentions doctests at all may ask for its modules' on the command line."""
    is_module = path.endswith(".py")
    if "doctest" in code.kept(Suite).settings if is_module else _is_collected_text(code, path):
        yield Tests(path, "has a doctest that changed")
    for each in code.mentions_where("starts_with(external, 'doctest::') and kind != 'import'"):
        yield Runs(each.path, each.line, each.line, f"runs doctests, as in {path}", each.owner)


def _is_collected_text(code: Code, path: str) -> bool:
    return any(matches(path, glob) for glob in code.kept(_globs)) and not language_of(path)


def _globs(code: Code) -> list[str]:
    return _GLOB.findall(code.kept(Suite).settings) or [_USUAL_GLOB]
