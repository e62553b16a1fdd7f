"""What a build's coverage says about the lines of a function."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from warehouse.selection.code import Code, Defined
from warehouse.selection.languages import rules_for
from warehouse.selection.languages.rules import Rules

if TYPE_CHECKING:
    from warehouse.builds.coverage import Coverage

AT_LOAD = 1  # The bit of a `Ran` for code that ran outside any test.


class Ran(NamedTuple):
    """Sets of tests, one bit each."""

    ever: int = 0
    in_set_up: int = 0  # Before their own body.


class Recorded:
    def __init__(self, coverage: "Coverage", code: Code) -> None:
        """`code` is of the coverage's commit."""
        self.commit = coverage.commit
        self.code = code
        self._coverage = coverage
        self._tests = sorted(coverage.traced)
        self._bits = {test: 2 << position for position, test in enumerate(self._tests)}
        self._top_folders = {test.partition("/")[0] for test in self._tests}
        self._lines: dict[str, dict[int, Ran]] = {}
        self._statements: dict[tuple[Defined, int], tuple[int, int] | None] = {}

    def measures(self, path: str) -> bool:
        return path in self._coverage.files

    def may_have_run(self, path: str) -> bool:
        """Examples, and tests of another suite, are no part of a build that ran none near them."""
        is_aside = self.code.roles.get(path) in ("test", "example")
        return not is_aside or path.partition("/")[0] in self._top_folders or "/" not in path

    def prepare(self, paths: Collection[str]) -> None:
        """Reads many files in one query."""
        self._coverage.read(paths)

    def tests(self, bits: int) -> Iterator[str]:
        digits = reversed(f"{bits >> 1:b}")
        return (test for test, digit in zip(self._tests, digits, strict=False) if digit == "1")

    def statement_at(self, function: Defined, line: int) -> tuple[int, int] | None:
        if (function, line) not in self._statements:
            rules = rules_for(function.path) or Rules()
            self._statements[function, line] = rules.statement_at(self.code, function, line)
        return self._statements[function, line]

    def at(self, path: str, line: int) -> Ran:
        if path not in self._lines:
            self._lines[path] = self._read(path)
        return self._lines[path].get(line, Ran())

    def ran(self, function: Defined, first: int = 0, last: int = 0) -> Ran:
        """What ran these lines, or else any, in a call of `function`."""
        ever = in_set_up = 0
        for line in range(first or function.line, (last or function.end_line) + 1):
            ran = self.at(function.path, line)
            if ran.ever and (not ran.ever & AT_LOAD or self.statement_at(function, line)):
                ever, in_set_up = ever | ran.ever, in_set_up | ran.in_set_up
        return Ran(ever, in_set_up)

    def unmeasured_tests(self, now: Code) -> set[str]:
        """Tests that were skipped, failed, left no trace, or were not in the build at all."""
        coverage = self._coverage
        found = {*coverage.skipped, *(test for each in coverage.doubts for test in each.tests)}
        known = {test.partition("[")[0] for test in coverage.tests}
        tests = now.definitions_where("is_test")
        absent = [x for x in tests if "::".join([x.path, *x.qualified]) not in known]
        now.load_definitions([each.path for each in absent])
        for each in absent:
            rules = rules_for(each.path)
            found.update(x for x in (rules.tests_in(now, each) if rules else ()) if x not in known)
        return found

    def _read(self, path: str) -> dict[int, Ran]:
        file = self._coverage.file(path)
        found = dict.fromkeys(file.import_lines if file else (), Ran(AT_LOAD))
        for lines, runs in file.groups if file else ():
            ever = sum({self._bits[run.test] for run in runs})
            in_set_up = sum({self._bits[run.test] for run in runs if run.phase == "setup"})
            for line in lines:
                before = found.get(line, Ran())
                found[line] = Ran(before.ever | ever, before.in_set_up | in_set_up)
        return found
