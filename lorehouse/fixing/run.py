"""One run of a fix: a worktree, some attempts, the tests and, if wanted, a pull request."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from filelock import FileLock, Timeout

from connectors.git.retiring import retire_worktrees
from connectors.git.worktree import Worktree
from connectors.programs import check_program
from connectors.repos import origin_of
from lorehouse.fixing import report
from lorehouse.fixing.authors import Author, author_of
from lorehouse.fixing.bench import Bench
from lorehouse.fixing.checking import Checker
from lorehouse.fixing.commands import command_of
from lorehouse.fixing.environment import Environment
from lorehouse.fixing.model import Fix, FixError, Task, UnpublishedError, Verdict
from lorehouse.fixing.prompts import Prompt
from lorehouse.fixing.publishing import NO_CI, Publisher, Target, publisher_of
from warehouse.errors import InputError, LorehouseError
from warehouse.progress import Progress, unwatched
from warehouse.repos.globs import path_filter
from warehouse.settings import RepoSettings
from warehouse.triage.model import Issue
from warehouse.workspace import Workspace

BRANCH_PREFIX = "lorehouse/fix-"


def fix_issue(
    workspace: Workspace,
    task: Task,
    *,
    open_pr: bool = False,
    fresh: bool = False,
    progress: Progress = unwatched,
) -> Fix:
    """`fresh` drops earlier work that was not pushed. UnpublishedError holds the finished fix."""
    settings = workspace.settings()
    if task.visible is not None and task.repo not in task.visible:
        raise InputError(f"there is no repository named {task.repo!r}")
    for name in settings.fix.repos:
        if name not in settings.repos:
            raise InputError(f"[fix.repos.{name}] is not about any repository")
    if not (author := author_of(settings)):
        raise InputError("nobody can write a fix: set `agent` in [fix], or add a [model]")
    environment = Environment(settings, author.variables)
    publisher = publisher_of(workspace, task.repo) if open_pr else None
    home, slug = workspace.home / "fixes" / task.repo, _slug(task.issue)
    worktree = Worktree(home / ".objects.git", home / slug, task.commit)
    with _alone(worktree):
        progress("preparing a worktree")
        with workspace.lock(f"fixes of {task.repo}"):
            worktree.create(origin_of(workspace, task.repo, settings.repo(task.repo)).repository)
            retire_worktrees(home, settings)  # This one is locked, so it stays.
        target = publisher.target(worktree, BRANCH_PREFIX + slug) if publisher else None
        bench = Bench(worktree, environment, settings.fix)
        branch = target.branch if target else BRANCH_PREFIX + slug
        run = _Run(workspace, task, author, bench, branch, progress)
        fix = run.make(target, fresh=fresh)
        if publisher and target and fix.state != "unchanged":
            try:
                run.publish(fix, publisher, target)
            except LorehouseError as error:
                raise UnpublishedError(fix, error) from error
        return fix


@dataclass(frozen=True, slots=True)
class _Run:
    workspace: Workspace
    task: Task
    author: Author
    bench: Bench
    branch: str
    progress: Progress

    def make(self, target: Target | None, *, fresh: bool) -> Fix:
        worktree, settings = self.bench.worktree, self.bench.settings
        notes: list[str] = []
        pushed = target.tip if target else None
        start = self._start(pushed or worktree.base, notes, fresh=fresh)
        base = worktree.fork(start, worktree.base)
        if not base:
            raise FixError(f"{self.branch} on the remote shares no history with the code")
        checker = self._prepare(start)
        prompt = Prompt(self.task.brief, checker.command.words, settings.protected)
        commit, attempts, verdict, mishap = start, 0, None, None
        if target and start != (pushed or worktree.base):
            # Someone has looked at an earlier run's work, and now wants that published.
            verdict = self._verdict(checker, base, pushed or base, commit)
        while attempts < settings.attempts and (not verdict or verdict.problem):
            attempts += 1
            self.progress(f"attempt {attempts} of {settings.attempts}, by {self.author.name}")
            worktree.lend_history(self.branch, commit)
            situation = prompt.situation(worktree.changed(base, commit), verdict, mishap)
            mishap = self.author.write(self.bench, prompt, situation)
            notes += [f"attempt {attempts}: {mishap}"] if mishap else []
            before, commit = commit, self._commit(start, self.author.name)
            worktree.set_branch(self.branch, commit)
            is_same = not worktree.changed(before, commit)
            if not worktree.changed(base, commit):
                verdict = Verdict(problem=mishap)
            elif verdict and is_same:
                commit = before
                if not mishap:  # It has nothing more to offer.
                    break
            else:
                verdict = self._verdict(checker, base, pushed or base, commit)
        assert verdict
        self._settle(commit)
        files = worktree.changed(base, commit)
        return Fix(
            state="unchanged" if not files else "unverified" if verdict.problem else "verified",
            repo=self.task.repo,
            branch=self.branch,
            worktree=str(worktree.files),
            logs=str(self.bench.logs),
            author=self.author.name,
            attempts=attempts,
            base=base,
            commit=commit,
            files=files,
            verdict=verdict,
            notes=notes,
        )

    def publish(self, fix: Fix, publisher: Publisher, target: Target) -> None:
        if objection := self._objection(target.tip or fix.base, fix.commit):
            raise FixError(f"nothing was pushed, as {objection}")
        self.progress(f"pushing {self.branch}")
        publisher.push(self.bench.worktree, target, fix.commit)
        fix.pushed = True
        issue, brief = self.task.issue, self.bench.environment.scrubbed(self.task.brief)
        body = report.pull_body(issue, fix, brief)
        fix.pull_request = publisher.draft(target, report.title(issue), body)
        fix.notes += [NO_CI] * publisher.is_workflow_token

    def _start(self, published: str, notes: list[str], *, fresh: bool) -> str:
        """An earlier run's work, with any edits made to it since, if it builds on `published`."""
        worktree = self.bench.worktree
        earlier = worktree.repository.resolve(f"refs/heads/{self.branch}")
        settled = worktree.folder / "settled"
        if earlier and settled.exists() and settled.read_text() == earlier:
            earlier = self._commit(earlier, "hand")
            worktree.set_branch(self.branch, earlier)
        settled.unlink(missing_ok=True)
        if not earlier or (fork := worktree.fork(earlier, published)) == earlier:
            return published
        if fork == published and not fresh and not self._objection(published, earlier):
            return earlier
        notes.append(
            f"earlier work was set aside: `git show {earlier[:12]}` in the worktree has it"
        )
        return published

    def _prepare(self, start: str) -> Checker:
        bench, task = self.bench, self.task
        own, files = bench.settings.of(task.repo), bench.worktree.files
        shutil.rmtree(bench.logs, ignore_errors=True)
        bench.worktree.restore(start)
        bench.worktree.lend_history(self.branch, start)
        event = task.issue.event
        command = command_of(task.repo, own.test, files, event.platform if event else "")
        if own.setup:
            self.progress("running the setup command")
            check_program(own.setup[0], bench.environment.tests, files)
            if bench.run_tool("setup", own.setup).status != 0:
                raise LorehouseError(f"the setup command failed: its output is in {bench.logs}")
            bench.worktree.restore(start)
        check_program(command.words[0], bench.environment.tests, files)
        kind = event.exceptions[-1].type if event and event.exceptions else ""
        return Checker(self.workspace, task.repo, task.visible, bench, command, kind, self.progress)

    def _commit(self, parent: str, author: str) -> str:
        settings, message = self.bench.settings, report.commit_message(self.task.issue, author)
        name, email = settings.author_name, settings.author_email
        return self.bench.worktree.commit(parent, message, name, email)

    def _verdict(self, checker: Checker, base: str, published: str, commit: str) -> Verdict:
        objection = self._objection(published, commit)
        return Verdict(problem=objection) if objection else checker.verdict(base, commit)

    def _objection(self, published: str, commit: str) -> str | None:
        """Why these commits must not leave the machine. Undoing it in a later one is no cure."""
        worktree, globs = self.bench.worktree, self.bench.settings.protected
        is_protected = path_filter(RepoSettings(location="", include=globs))
        for each in worktree.commits(published, commit):
            if globs and any(map(is_protected, worktree.changed(f"{each}^", each))):
                return "the change touches a protected path"
            if self.bench.environment.holds_secret(worktree.diff(f"{each}^", each)):
                return "the change holds a secret from the environment"
        return None

    def _settle(self, commit: str) -> None:
        """From here on, whatever differs in the files is a person's doing."""
        worktree = self.bench.worktree
        worktree.set_branch(self.branch, commit)
        worktree.restore(commit)
        worktree.lend_history(self.branch, commit)
        (worktree.folder / "settled").write_text(commit)


@contextmanager
def _alone(worktree: Worktree) -> Iterator[None]:
    worktree.folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(worktree.folder / "run.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise FixError("a fix for this error is already running") from None
    try:
        yield
    finally:
        lock.release()


def _slug(issue: Issue) -> str:
    """An event from a file is known by where it was raised, so that its like shares a branch."""
    if slug := "-".join(re.findall(r"[a-z0-9]+", issue.short_id.lower()))[-80:].strip("-"):
        return slug
    raised = issue.event.exceptions if issue.event else ()
    places = [(x.type, [(frame.filename, frame.function) for frame in x.frames]) for x in raised]
    return hashlib.sha256(ascii(places or issue.title).encode()).hexdigest()[:10]
