"""Selections, explanations and audits, for a terminal."""

from typing import TYPE_CHECKING

from lorehouse.ci.reports import Explanation, headline
from lorehouse.cli.output import print_notes, print_table, say
from warehouse.selection.budget import spoken
from warehouse.selection.plans import Work
from warehouse.text.wording import counted

if TYPE_CHECKING:
    from warehouse.selection.audit import Audit

_WIDEST_ALIGNED_ID = 70
_MOST_CHAINS = 5


def print_headline(work: Work, *, err: bool = True) -> None:
    say(f"{headline(work)}{f': {work.reason}' if work.reason else ''}", err=err, dim=err)


def print_tests(work: Work) -> None:
    tests = [] if work.all else work.tests
    width = min(max((len(test.id) for test in tests), default=0), _WIDEST_ALIGNED_ID)
    if tests:
        say("\n".join(_line(f"{test.id:{width}}  {test.reason}") for test in tests))
    print_headline(work, err=bool(tests))


def print_explanation(found: Explanation) -> None:
    say(_line(f"{found.test} is {'not ' * (not found.selected)}selected: {found.reason}"))
    for test in found.matches[:_MOST_CHAINS]:
        say(f"\n{_line(test.id)}", bold=True)
        for step in test.chain:
            say(_line(f"  {step.path}:{step.line}  {step.name}  {step.how}"))
        if not test.chain:
            say(_line(f"  {test.reason}"))
    if more := found.matches[_MOST_CHAINS:]:
        say(f"\nAnd {len(more):,} more within it.")


def print_audit(audit: "Audit") -> None:
    rows = [
        [
            each.build,
            f"{each.selected:,} of {each.tests:,}",
            f"{spoken(each.selected_seconds)} of {spoken(each.seconds)}",
            str(len(each.caught)),
            str(len(each.missed)),
        ]
        for each in audit.builds
    ]
    print_table(["build", "tests", "time", "caught", "missed"], rows)
    say()
    for each in audit.builds:
        kinds = {
            "MISSED": each.missed,
            "flaky": each.flaky,
            "already failing": each.already_failing,
        }
        for kind, tests in kinds.items():
            for test in tests:
                say(_line(f"{kind} in {each.build}: {test}"), fg="red" if kind.isupper() else None)
    share = f" ({audit.saved_seconds / audit.seconds:.0%})" if audit.seconds else ""
    say(
        f"In {counted(len(audit.builds), 'build')}, selecting would have caught "
        f"{counted(audit.caught, 'failure')}, missed {audit.missed:,}, "
        f"and saved {spoken(audit.saved_seconds)} of {spoken(audit.seconds)}{share}.",
        bold=True,
    )
    if not audit.caught and not audit.missed:
        print_notes(["no change broke a test in these builds, so they say little about safety"])
    print_notes(f"skipped {each.build}: {each.reason}" for each in audit.skipped)


def _line(text: str) -> str:
    """CI services obey commands at the start of a line, so an id must not begin one."""
    return text.replace("\n", "\\n")
