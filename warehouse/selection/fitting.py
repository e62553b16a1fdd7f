"""Turns a selection into ids that one runner can be given, none of which holds another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from warehouse.selection.formats import RUNNERS, Project, Runner
from warehouse.selection.model import ChosenTest
from warehouse.selection.nesting import holds, lineage, parent_of, path_of

# Linux allows 128 KiB for one argument or environment variable.
MOST_CHARACTERS = 120_000


@dataclass(frozen=True)
class Suite:
    """The tests that one command would run if it were given no list."""

    project: Project
    runner: Runner | None = None  # None is every runner's.
    within: Sequence[str] = ()  # The folders and files that the command names, if any.
    without: Sequence[str] = ()  # Those that it leaves out. Naming a test would override that.
    recorded: frozenset[str] = field(default_factory=frozenset)  # Files whose tests builds ran.

    def files(self) -> list[str]:
        runners = [self.runner] if self.runner else RUNNERS.values()
        return sorted(
            path
            for path in self.project.files
            if (path in self.recorded or any(each.discovers.search(path) for each in runners))
            and self.fit(path)
        )

    def fit(self, test_id: str) -> str | None:
        """`test_id` is of a file, or within one."""
        if not any(holds(each, test_id) for each in self.within or [self.project.folder]):
            return None
        if not self._excluded.isdisjoint(lineage(test_id)):
            return None
        if not self.runner:
            return test_id
        is_its_own = self.runner.owns.search(path_of(test_id))
        return self.runner.fit(test_id, self.project) if is_its_own else None

    @cached_property
    def _excluded(self) -> set[str]:
        runner, unreached = self.runner, set()
        if runner:
            found = set(filter(runner.discovers.search, self.project.files))
            unreached = {path for path in found if not runner.reaches(path, self.project)}
            if unreached == found:  # Then the project must be naming them to its runner.
                unreached = set()
        return {*self.without, *(unreached - self.recorded)}


def fit_tests(
    tests: Iterable[ChosenTest], suite: Suite, *, split_folders: bool
) -> tuple[list[ChosenTest], list[ChosenTest]]:
    """Those to run, and those that are some other command's."""
    in_folder: dict[str, list[str]] = defaultdict(list)
    for path in suite.files():
        for folder in list(lineage(path))[1:]:
            in_folder[folder].append(path)
    fitted, others = [], []
    for test in tests:
        path = next(lineage(path_of(test.id)))
        if path in suite.project.files:
            ids = [suite.fit(test.id)]
        elif not split_folders and (whole := _whole_folder(path, suite)) and path in in_folder:
            ids = [whole]
        else:
            ids = [suite.fit(each) for each in in_folder.get(path, ())]
        fitted += [_renamed(test, each) for each in ids if each]
        if not any(ids):
            others.append(test)
    return outermost(fitted), others


def outermost(tests: Iterable[ChosenTest]) -> list[ChosenTest]:
    """Each id that no other holds, with the reason of the nearest test in it."""
    tests = sorted(tests, key=lambda test: test.distance)
    ids = {next(lineage(test.id)) for test in tests}
    kept: dict[str, ChosenTest] = {}
    for test in tests:
        *_, widest = (each for each in lineage(test.id) if each in ids)
        kept.setdefault(widest, _renamed(test, widest))
    return list(kept.values())


def shorten(tests: list[ChosenTest], most: int = MOST_CHARACTERS) -> list[ChosenTest]:
    """Widen the most crowded functions, classes and files until the list fits a command line."""
    while (excess := sum(len(test.id.encode()) + 3 for test in tests) - most) > 0:
        children: dict[str, list[ChosenTest]] = defaultdict(list)
        for test in tests:
            if "::" in test.id:
                children[parent_of(test.id) or "."].append(test)
        if not children:
            break
        widened = []
        for parent in sorted(children, key=lambda each: (-len(children[each]), each)):
            widened.append(_renamed(children[parent][0], parent))
            excess -= sum(len(test.id.encode()) + 3 for test in children[parent]) - len(parent)
            if excess <= 0:
                break
        tests = outermost([*tests, *widened])
    return tests


def _whole_folder(folder: str, suite: Suite) -> str | None:
    """A runner that takes folders knows best what is in them."""
    is_inside = any(holds(each, folder) for each in suite.within or [suite.project.folder])
    if suite.runner and suite.runner.takes_folders and is_inside:
        return suite.runner.fit(folder, suite.project)
    return None


def _renamed(test: ChosenTest, test_id: str) -> ChosenTest:
    return test if test_id == test.id else replace(test, id=test_id, seconds=None)
