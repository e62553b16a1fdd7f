"""Python, with pytest and unittest."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from warehouse.graph.queries.edges import Edge
from warehouse.selection.code import Code, Defined
from warehouse.selection.languages.python import bodies, caches, comparing, doctests, users
from warehouse.selection.languages.python.suite import SETTINGS_FILES, Suite, is_conftest
from warehouse.selection.languages.python.syntax import (
    descendants,
    field,
    is_special,
    node_of,
    parse,
)
from warehouse.selection.languages.rules import Kept, RanAtLoad, Rules
from warehouse.selection.leads import FileChange, Lead, Loads, Runs, Used

_CONFIGURATION = re.compile(
    r"""(^|/)(
        setup\.py | noxfile\.py | (site|user)customize\.py | MANIFEST\.in | Pipfile | uv\.toml
      | \.python-version | \.coveragerc | environment[^/]*\.ya?ml | pylock[^/]*\.toml
      | [^/]*(requirements|constraints)[^/]*\.(txt|in) | requirements/[^/]+
    )$""",
    re.VERBOSE,
)
_STARTING = "^(subprocess|pexpect|multiprocessing|doctest|runpy)::|^os::(system|popen|exec|spawn)"
_STARTING_PYTHON = r"^sys::executable$|^(multiprocessing|runpy)::|ProcessPoolExecutor"


class PythonRules(Rules):
    def is_test_file(self, code: Code, path: str) -> bool:
        return code.kept(Suite).is_test_file(path)

    def tests_in(self, code: Code, definition: Defined) -> Iterable[str]:
        return code.kept(Suite).tests_in(definition)

    def is_configuration(self, path: str) -> bool:
        return path.rpartition("/")[2] in SETTINGS_FILES or bool(_CONFIGURATION.search(path))

    def compare(self, code: Code, change: FileChange) -> Iterator[Lead]:
        yield from comparing.compare(code, change)
        if change.path.endswith(".py"):
            yield from doctests.in_changed_file(code, change)

    def tests_in_data(self, code: Code, change: FileChange) -> Iterator[Lead]:
        return doctests.in_changed_file(code, change)

    def still_exists(self, test: str, new_text: str) -> bool:
        blocks = [parse(new_text)]
        for name in test.partition("[")[0].split("::")[1:]:
            inside = (x for block in blocks for x in descendants(block, into_definitions=False))
            blocks = [x for x in inside if name in (field(x, "name"), field(x, "left"))]
        return bool(blocks)

    def follows(self, code: Code, used: Defined, edge: Edge) -> bool:
        """Where a match by name or override is dropped, `unwritten_users` follows the class."""
        if edge.doubt in ("name", "override") and (
            is_special(used.name) or not users.may_name(code, edge.origin.path, used.path)
        ):
            return False
        return super().follows(code, used, edge)

    def unwritten_users(self, code: Code, used: Defined, has_edges: bool) -> Iterator[Lead]:
        parent = code.parent(used)
        if parent and parent.is_class and is_special(used.name):
            yield Used(used.path, parent.key, "has it as a special member")
        elif parent and parent.is_class and not used.is_test and users.is_aside(code, used.path):
            yield Used(used.path, parent.key, "has it as a member")
        elif not parent and used.name in ("__getattr__", "__dir__"):
            yield Loads(used.path, "has it for missing names")
        else:
            yield from super().unwritten_users(code, used, has_edges)

    def hidden_users(self, code: Code, used: Sequence[Defined]) -> Iterator[tuple[Defined, Lead]]:
        return ((each, lead) for each in used for lead in users.hidden_users(code, each))

    def loaders(self, code: Code, path: str) -> Iterator[Lead]:
        if is_conftest(path):
            yield from code.kept(Suite).below(path, "is set up by it")
        elif path.endswith("/__init__.py"):
            below = code.files_below(path.rpartition("/")[0])
            yield from (Loads(x, "is in its package") for x in below if x.endswith(".py"))

    def hidden_loaders(self, code: Code, paths: Sequence[str]) -> Iterator[tuple[str, Lead]]:
        return ((path, lead) for path in paths for lead in users.hidden_loaders(code, path))

    def blind_tests(self, code: Code, changed: Collection[str]) -> Iterator[Lead]:
        for each in code.mentions_where(
            f"""family = 'python' and kind not in ('import', 'type') and (
                regexp_matches(external, '{_STARTING}|{_STARTING_PYTHON}')
                or starts_with(name, 'runpytest') or starts_with(name, 'create_subprocess_'))"""
        ):
            if code.roles[each.path] == "test" or re.search(_STARTING_PYTHON, each.external or ""):
                how = "starts a process, which may run any code"
                yield Runs(each.path, each.line, each.line, how, each.owner)
        yield from doctests.collected(code)

    def statement_at(self, code: Code, function: Defined, line: int) -> tuple[int, int] | None:
        node = node_of(code, function)
        return bodies.statement_at(node, line) if node else None

    def kept_results(self, code: Code, function: Defined, ran_at_load: RanAtLoad) -> Iterator[Kept]:
        if function.is_function and code.kept(Suite).is_shared(function):
            yield Kept(function.line, function.end_line)
        yield from caches.kept_results(code, function, ran_at_load)

    def runs_on_inheriting(self, method: Defined) -> bool:
        return method.name == "__init_subclass__"

    def shared_set_up(self, code: Code, tests: Collection[str]) -> Iterator[Defined]:
        return code.kept(Suite).shared_set_up(tests)


RULES = PythonRules()
