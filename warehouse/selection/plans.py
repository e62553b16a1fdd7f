"""From the affected tests to the work of each CI job: fit, order, shard, then budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from warehouse.selection.budget import spoken, within_budget
from warehouse.selection.fitting import MOST_CHARACTERS, Suite, fit_tests, outermost, shorten
from warehouse.selection.model import ChosenTest, Selection
from warehouse.selection.ordering import Past, durations, likeliest_first
from warehouse.selection.shards import split


class Work(Selection, kw_only=True):
    """What one job is to run."""

    seconds: float | None = None  # An estimate, once builds have timed some of these tests.
    arguments: list[str] | None = None  # For the runner, if one was named.
    left_out: list[ChosenTest] = []  # noqa: RUF012  # Affected, but over the budget.

    @property
    def is_empty(self) -> bool:
        return not self.all and not self.tests


@dataclass(frozen=True, slots=True)
class Plan:
    whole: Work  # The jobs together.
    jobs: list[Work]
    others: list[ChosenTest]  # Affected, but for another runner or folder.


def make_plan(
    selection: Selection,
    suite: Suite | None,
    past: Past,
    *,
    shards: int = 1,
    budget: float | None = None,
) -> Plan:
    """`budget` is for each shard. Without a `suite`, ids and "all" stay as they are."""
    is_cut = shards > 1 or budget is not None
    tests, others = selection.tests, list[ChosenTest]()
    if suite and selection.all:
        files = suite.files() if is_cut else []
        distances = {test.id: test.distance for test in selection.tests}
        farthest = max(distances.values(), default=0) + 1
        why = selection.reason or "everything runs"
        tests = [ChosenTest(each, why, distances.get(each, farthest)) for each in files]
    if suite:
        tests, others = fit_tests(tests, suite, split_folders=is_cut)
    if suite and suite.runner:
        tests = shorten(tests)
    tests = likeliest_first(outermost(tests) if suite else tests, past)
    if suite and suite.runner and any(test.id == "." for test in tests):
        why = f"{suite.runner.name} cannot be given the name of an affected test"
        return _everything(replace(selection, reason=selection.reason or why), suite, past, shards)
    if selection.all and not (is_cut and tests):
        return _everything(selection, suite, past, shards)

    selection = replace(selection, notes=[*selection.notes, *_notes(suite, tests, others, budget)])
    parts = split(tests, shards, suite.runner.unit if suite and suite.runner else str)
    jobs = [_job(selection, suite, part, tests, budget) for part in parts]
    dropped = {test.id for job in jobs for test in job.left_out}
    if selection.all and shards == 1 and not dropped:
        return _everything(selection, suite, past, shards)
    kept = [test for test in tests if test.id not in dropped]
    whole = _work(selection, kept, [test for test in tests if test.id in dropped], budget)
    whole.all = selection.all and not dropped
    return Plan(jobs[0] if shards == 1 else whole, jobs, others)


def _job(
    selection: Selection,
    suite: Suite | None,
    part: list[ChosenTest],
    tests: Sequence[ChosenTest],
    budget: float | None,
) -> Work:
    kept, left_out = within_budget(part, budget) if budget else (part, [])
    work = _work(selection, kept, left_out, budget)
    if not suite or not (runner := suite.runner):
        return work
    ids = [test.id for test in kept]
    choices = [runner.words(ids, suite.project) if ids else list(runner.nothing)]
    if ids and selection.all and runner.skip_option and not left_out:
        # The runner's own discovery then decides what a test is, and none can fall between shards.
        own, local = set(ids), suite.project.local
        skips = [f"{runner.skip_option}{local(each.id)}" for each in tests if each.id not in own]
        choices.insert(0, [*skips, *map(local, suite.within)])
    fitting = (each for each in choices if len(" ".join(each).encode()) <= MOST_CHARACTERS)
    work.arguments = next(fitting, None)
    if work.arguments is None:
        work.all, work.arguments = True, list(runner.everything)
        work.reason = "the affected tests are too many for a command line"
    return work


def _work(
    selection: Selection, kept: list[ChosenTest], left_out: list[ChosenTest], budget: float | None
) -> Work:
    work = Work(**asdict(replace(selection, all=False, tests=kept)), left_out=left_out)
    if any(test.seconds is not None for test in kept):
        work.seconds = round(sum(durations(kept)), 3)
    if left_out and budget:
        work.unsafe = True
        cut = f"{len(left_out):,} of {len(kept) + len(left_out):,} affected tests"
        work.notes = [*work.notes, f"unsafe: the budget of {spoken(budget)} leaves out {cut}"]
    return work


def _everything(selection: Selection, suite: Suite | None, past: Past, shards: int) -> Plan:
    """One job runs the command as it is, since the suite cannot be, or need not be, divided."""
    runner = suite.runner if suite else None
    tests = [] if suite else likeliest_first(selection.tests, past)
    first = Work(**asdict(replace(selection, all=True, tests=tests)))
    idle = Work(**asdict(replace(selection, all=False, tests=[])))
    if runner:
        first.arguments, idle.arguments = list(runner.everything), list(runner.nothing)
    return Plan(first, [first, *[idle] * (shards - 1)], [])


def _notes(
    suite: Suite | None,
    tests: Sequence[ChosenTest],
    others: Sequence[ChosenTest],
    budget: float | None,
) -> list[str]:
    notes = []
    if suite and others:
        more = f" and {len(others) - 1:,} more" if others[1:] else ""
        runner = suite.runner.name if suite.runner else "this command"
        notes.append(f"affected, but not for {runner} to run from here: {others[0].id}{more}")
    if budget and tests and all(test.seconds is None for test in tests):
        notes.append("no build has timed these tests, so the budget counts each as one second")
    return notes
