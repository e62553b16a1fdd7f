"""Tests a change: its new tests fail without it and pass with it, and so do those it affects."""

from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import normpath

from connectors.git.repository import Checkout
from lorehouse.ci.commands import Command
from lorehouse.ci.planning import Change, Running, plan_tests
from lorehouse.fixing.bench import Bench
from lorehouse.fixing.model import Check, Stage, Verdict
from warehouse.progress import Progress
from warehouse.selection.formats import Project
from warehouse.text.roles import role_of
from warehouse.workspace import Workspace

_OUTPUT_CHARACTERS = 6_000
_PYTEST_DID_NOT_RUN = (2, 3, 4, 5)
_NOT_LOADED = ("ImportError", "ModuleNotFoundError", "Cannot find module", "[build failed]")
_NOT_COMPILED = "COMPILATION ERROR"


@dataclass(frozen=True, slots=True)
class Checker:
    workspace: Workspace
    repo: str
    visible: Sequence[str] | None
    bench: Bench
    command: Command
    error_type: str
    progress: Progress

    def verdict(self, base: str, commit: str) -> Verdict:
        """Leaves the files as they are in `commit`, whatever the tests wrote."""
        worktree = self.bench.worktree
        kept = worktree.changed(base, commit, with_deleted=False)
        support = [path for path in kept if role_of(path, "") == "test"]
        runner = self.command.runner
        new = [x for x in support if not runner or runner.discovers.search(x)]
        gone = [x for x in worktree.changed(base, commit) if x not in kept]
        notes = [f"it deletes {path}" for path in gone if role_of(path, "") == "test"]
        checks: list[Check] = []
        problem: str | None = "there is no regression test: no test file was added or changed"
        try:
            if new:
                arguments = self._naming(new, commit)
                worktree.restore(base, but=support, of=commit)
                checks.append(self._run("new_before", arguments))
                problem = self._fault_of_first_run(checks[0])
                if not problem and self.error_type and self.error_type not in checks[0].output:
                    notes.append("the new test's failure does not show the error's type")
                worktree.restore(commit)
                if not problem:
                    checks.append(self._run("new_after", arguments))
                    problem = _fault(checks[-1], "the regression test")
            # With no test of its own, a change is still worth the results of the others.
            if not (new and problem):
                affected = self._affected(base, commit, notes)
                if affected is not None and not (checks and checks[-1].command == affected):
                    checks.append(self._run("selected", affected))
                    problem = _fault(checks[-1], "the selected tests") or problem
        finally:
            worktree.restore(commit)
        return Verdict(problem=problem, checks=checks, new_tests=new, notes=notes)

    def _naming(self, tests: Sequence[str], commit: str) -> list[str]:
        """A command that cannot be given tests runs them all."""
        runner = self.command.runner
        if runner and self.command.takes_tests:
            project = Project(frozenset(self.bench.worktree.paths(commit)))
            ids = [fitted for each in tests if (fitted := runner.fit(each, project))]
            if ids and "." not in ids:
                return self.command.given(runner.words(ids, project))
        return list(self.command.words)

    def _affected(self, base: str, commit: str, notes: list[str]) -> list[str] | None:
        command, git_dir = self.command, self.bench.worktree.git_dir
        if not command.takes_tests:
            return list(command.words)
        checkout = Checkout(git_dir, git_dir, commit)
        change = Change(self.repo, base, head=commit, checkout=checkout, visible=self.visible)
        running = Running(
            command.runner,
            within=[normpath(each) for each in command.paths],
            without=command.ignored,
            has_usual_settings=command.has_usual_settings,
        )
        work = plan_tests(self.workspace, change, running).whole
        if work.all:
            return list(command.words)
        if work.is_empty:
            notes.append("no other test of this command is affected")
            return None
        return command.given(work.arguments or ())

    def _run(self, stage: Stage, words: list[str]) -> Check:
        self.progress(f"running {STAGES[stage].lower()}")
        ended = self.bench.run_tool(stage, words)
        return Check(
            stage=stage,
            command=words,
            status=ended.status,
            seconds=round(ended.seconds, 1),
            output=ended.output[-_OUTPUT_CHARACTERS:].strip(),
        )

    def _fault_of_first_run(self, check: Check) -> str | None:
        if check.status == 0:
            return "the regression test passes without the fix, so it does not show the error"
        if check.status is None:
            return "the regression test timed out without the fix"
        is_pytest = self.command.runner and self.command.runner.name == "pytest"
        did_not_run = (is_pytest and check.status in _PYTEST_DID_NOT_RUN) or any(
            sign in check.output for sign in (*_NOT_LOADED, _NOT_COMPILED)
        )
        # The error itself may be one that strikes while a module loads.
        if did_not_run and not (self.error_type and f"{self.error_type}:" in check.output):
            return "the regression test does not load without the fix, so it proves nothing"
        return None


STAGES: dict[Stage, str] = {
    "new_before": "The new tests, without the fix",
    "new_after": "The new tests, with the fix",
    "selected": "The selected tests, with the fix",
}


def _fault(check: Check, tests: str) -> str | None:
    return None if check.status == 0 else f"{tests} {check.outcome} with the fix"
