"""How pytest and unittest find tests, and what sets them up."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from warehouse.graph.syntax import text_of
from warehouse.selection.code import Code, Defined, folders_of
from warehouse.selection.languages.python.classes import Classes
from warehouse.selection.languages.python.syntax import (
    decorator_name,
    decorators_of,
    lines_of,
    parse,
)
from warehouse.selection.leads import Everything, Lead, Runs, Tests, Used

SETTINGS_FILES = {
    *("pyproject.toml", "setup.cfg", "tox.ini"),
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
}
_MODULE_SET_UP = re.compile(
    r"(setup|teardown)(_module|_function)?|(setUp|tearDown)Module|load_tests|pytestmark|pytest_\w+"
)
_SHARED_SET_UP = re.compile(r"setUp(Class|Module|TestData)|setup_(class|module)")
_IS_AUTOMATIC = re.compile(r"autouse\s*=(?!\s*False)")
_IS_WIDE = re.compile(r"""scope\s*=(?!\s*["']function["'])""")
_GIVEN_NAME = re.compile(r"""\bname\s*=\s*["'](\w+)""")
_BY_NAME = re.compile(r"usefixtures|getfixturevalue|lazy_fixture|fixture_ref|indirect")
# In TOML a list of strings, and else the rest of the line with those that are indented further.
_NAMING = re.compile(
    r"""^([ \t]*)python_(files|classes|functions)[ \t]*[=:][ \t]*
        (\[(?:\s|,|"[^"]*"|'[^']*'|\#.*+)*\] | .*(?:\s*\n(?:\1[ \t]+\S|[#;]).*)*)""",
    re.MULTILINE | re.VERBOSE,
)
_QUOTED = re.compile(r"""(["'])(.*?)\1""")


class Suite:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._is_test_file: dict[str, bool] = {}

    @cached_property
    def settings(self) -> str:
        paths = [x for x in self._code.roles if x.rpartition("/")[2] in SETTINGS_FILES]
        return "\n".join(self._code.texts(paths).values())

    @cached_property
    def _patterns(self) -> dict[str, list[str]]:
        """A project's own patterns add to the usual ones, which another runner may still use."""
        patterns = {"files": ["test_*.py", "*_test.py"], "classes": ["Test"], "functions": ["test"]}
        for _, kind, value in _NAMING.findall(self.settings):
            words = re.sub(r"#.*", "", value).strip()
            quoted = " ".join(x[1] for x in _QUOTED.findall(words))
            patterns[kind] += (quoted or words).split()
        return patterns

    def is_named_as(self, kind: str, name: str) -> bool:
        return any(name.startswith(x) or fnmatchcase(name, x) for x in self._patterns[kind])

    def is_test_name(self, path: str) -> bool:
        return path.endswith(".py") and any(matches(path, x) for x in self._patterns["files"])

    def is_test_file(self, path: str) -> bool:
        if path not in self._is_test_file:
            self._is_test_file[path] = path in self._holding_tests or self.is_test_name(path)
        return self._is_test_file[path]

    @cached_property
    def _holding_tests(self) -> set[str]:
        """unittest also collects `tests.py`."""
        return {path for path, family in self._code.holding_tests if family == "python"}

    def files_below(self, folder: str) -> list[str]:
        return [each for each in self._code.files_below(folder) if self.is_test_file(each)]

    def tests_in(self, defined: Defined) -> Iterator[str]:
        parent = self._code.parent(defined)
        if defined.is_class:
            yield from self._class_id(defined)
        elif parent and parent.is_class and self.is_named_as("functions", defined.name):
            for each in (parent, *self._code.kept(Classes).heirs(parent)):
                yield from (f"{test}::{defined.name}" for test in self._class_id(each))
        elif not parent and self.is_test_file(defined.path):
            if _MODULE_SET_UP.fullmatch(defined.name):
                yield defined.path
            elif self.is_named_as("functions", defined.name) and not self.fixture(defined):
                yield f"{defined.path}::{defined.name}" if defined.is_function else defined.path

    def _class_id(self, defined: Defined) -> Iterator[str]:
        """A runner fails on an id that it does not collect, so a doubtful class is its file."""
        parent = self._code.parent(defined)
        if not self.is_test_file(defined.path) or (parent and not parent.is_class):
            return
        classes = self._code.kept(Classes)
        names = [each.name for each in classes.members(defined)]
        outside = classes.outside_bases(defined)
        has_tests = any(self.is_named_as("functions", name) for name in names)
        is_case = any(base.endswith("TestCase") for base in outside)
        is_named = self.is_named_as("classes", defined.name) and "__init__" not in names
        if has_tests and (is_case or is_named) and "__test__" not in names:
            if not parent or self.is_named_as("classes", parent.name):
                yield "::".join([defined.path, *defined.qualified])
        elif (has_tests and (outside or "__test__" in names)) or (is_named and outside):
            yield defined.path

    def fixture(self, defined: Defined) -> str | None:
        """The decorator that makes it one."""
        found = decorators_of(self._code, defined) if defined.is_function else ()
        return next((each for each in found if decorator_name(each).endswith("fixture")), None)

    def set_up_by(self, defined: Defined) -> Iterator[Lead]:
        """The users of a fixture or a hook."""
        if fixture := self.fixture(defined):
            if _IS_AUTOMATIC.search(fixture):
                yield from self.in_scope(defined, "is set up by it")
            else:
                yield from self._requests(defined, fixture)
        elif not defined.parent and defined.name.startswith(("pytest_", "collect_ignore")):
            yield from self.in_scope(defined, "is run through it")

    def in_scope(self, defined: Defined, how: str) -> Iterator[Lead]:
        if defined.parent:
            yield Used(defined.path, defined.parent, how)
        elif self.is_test_file(defined.path):
            yield Tests(defined.path, how)
            importers = self._code.importers.get(defined.path, ())
            yield from (Tests(x, how) for x, _, _ in importers if self.is_test_file(x))
        elif is_conftest(defined.path):
            yield from self.below(defined.path, how)
        else:
            yield Everything(
                f"the change affects {defined.name}, which a plug-in runs for any test"
            )

    def below(self, path: str, how: str) -> Iterator[Lead]:
        return (Tests(each, how) for each in self.files_below(posixpath.dirname(path)))

    def _requests(self, defined: Defined, fixture: str) -> Iterator[Lead]:
        name = _fixture_name(defined, fixture)
        if re.search(rf"usefixtures\s*=[^=]*\b{name}\b", self.settings):
            yield Everything(f"the change affects the fixture {name}, which every test uses")
        folder = posixpath.dirname(defined.path)
        importers = {path for path, _, _ in self._code.importers.get(defined.path, ())}
        is_local = self.is_test_file(defined.path) and not importers
        for path, line in self._requested.get(name, ()):
            is_far = is_conftest(defined.path) and folder and not path.startswith(f"{folder}/")
            # A fixture further up may ask for one that only its tests define.
            is_above = is_conftest(path) and posixpath.dirname(path) in folders_of(defined.path)
            is_near = path == defined.path or path in importers or is_above
            if is_near or not (is_local or is_far):
                yield Runs(path, line, line, "requests it")

    @cached_property
    def _requested(self) -> dict[str, list[tuple[str, int]]]:
        """Where each word is a parameter, or is quoted in a file that asks for fixtures by name."""
        code, found = self._code, defaultdict(list)
        paths = [x for x in code.roles if x.endswith(".py") and self.is_test_file(x)]
        for path, text in (code.texts(paths) | code.containing(["fixture", "pytest"])).items():
            if path.endswith(".py"):
                for line, word in _requests_in(text):
                    found[word].append((path, line))
        return found

    def shared_set_up(self, tests: Collection[str]) -> Iterator[Defined]:
        """The wide fixtures and class set-up whose scope holds one of `tests`."""
        paths = {test.partition("::")[0] for test in tests}
        for each in self._shared:
            if is_conftest(each.path):
                folder = posixpath.dirname(each.path)
                if not folder or any(path.startswith(f"{folder}/") for path in paths):
                    yield each
            elif each.path in paths or not self.is_test_file(each.path):
                yield each

    def is_shared(self, function: Defined) -> bool:
        fixture = self.fixture(function)
        return bool(_IS_WIDE.search(fixture or "") or _SHARED_SET_UP.fullmatch(function.name))

    @cached_property
    def _shared(self) -> list[Defined]:
        code = self._code
        words = ["setUpClass", "setUpModule", "setUpTestData", "setup_class", "setup_module"]
        paths = [x for x in code.containing(["scope=", "scope =", *words]) if x.endswith(".py")]
        code.load_definitions(paths)
        everything = (each for path in paths for each in code.definitions(path).values())
        return [each for each in everything if each.is_function and self.is_shared(each)]


def matches(path: str, pattern: str) -> bool:
    """As pytest does it: a pattern with a slash may start in any folder."""
    if "/" in pattern:
        return fnmatchcase(f"/{path}", f"*/{pattern}")
    return fnmatchcase(path.rpartition("/")[2], pattern)


def is_conftest(path: str) -> bool:
    return path.rpartition("/")[2] == "conftest.py"


def _fixture_name(defined: Defined, fixture: str) -> str:
    given = _GIVEN_NAME.search(fixture)
    return given[1] if given else defined.name


def _requests_in(text: str) -> Iterator[tuple[int, str]]:
    pending = [parse(text)]
    while pending:
        node = pending.pop()
        if parameters := node.child_by_field_name("parameters"):
            line = lines_of(node)[0]
            yield from ((line, word) for word in set(re.findall(r"\w+", text_of(parameters))))
        else:
            pending += (each for each in node.named_children if each.type != "decorator")
    if _BY_NAME.search(text):
        for line, content in enumerate(text.split("\n"), 1):
            yield from ((line, word) for word in re.findall(r"""["'](\w+)["']""", content))
