"""Compares two versions of one function, from the cheapest way to the dearest."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from warehouse.graph.syntax import first_error_line
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.code import Program
from warehouse.verify.languages import readings_for
from warehouse.verify.sources import Subject
from warehouse.verify.verdicts import Verdict, unknown

DEFAULT_SECONDS = 10.0
_SHARE_FOR_TRIALS = 0.25
_SHARE_WITHOUT_A_PROOF = 0.2


def compare(old: Subject, new: Subject, seconds: float = DEFAULT_SECONDS) -> Verdict:
    from warehouse.verify.normal.sameness import same_once_normalised

    deadline = time.monotonic() + seconds
    for side, each in (("old", old), ("new", new)):
        if each.node.has_error:
            return unknown(
                f"line {first_error_line(each.node)} of the {side} version does not parse"
            )
    try:
        return same_once_normalised(old, new) or _compare_lowered(old, new, deadline)
    except UnsupportedError as error:
        return unknown(f"not modelled: {error}")
    except RecursionError:
        return unknown("it is nested too deeply")


def _compare_lowered(old: Subject, new: Subject, deadline: float) -> Verdict:
    from warehouse.verify.trials.searching import find_difference

    readings = list(readings_for(new.grammar)(old, new))
    for reading, until in _in_turns(readings, _part_of(deadline, _SHARE_FOR_TRIALS)):
        if difference := find_difference(*reading, until):
            found = Verdict(verdict="differs", reason="found by trial", difference=difference)
            return _assuming(found, *reading)
    return _solve(old, new, readings, deadline)


def _solve(
    old: Subject, new: Subject, readings: list[tuple[Program, Program]], deadline: float
) -> Verdict:
    from warehouse.verify.normal.surroundings import changed_around
    from warehouse.verify.solver.proving import prove

    verdicts = []
    for reading, until in _in_turns(readings, deadline):
        around = changed_around(old, new, reading)
        # No proof would stand then, but the solver may still find a difference quickly.
        until = _part_of(until, _SHARE_WITHOUT_A_PROOF) if around.changed else until
        verdict = _assuming(prove(*reading, until), *reading)
        if around.changed and verdict.verdict != "differs":
            verdict = unknown(f"it depends on {around.changed[0]}, which changed too")
        elif verdict.verdict in ("proved", "bounded"):
            assumptions = (*verdict.assumptions, *around.assumptions)
            verdict = replace(verdict, assumptions=tuple(dict.fromkeys(assumptions)))
        if verdict.verdict in ("proved", "differs"):
            return verdict
        verdicts.append(verdict)
    return min(verdicts, key=lambda each: each.verdict != "bounded")


def _assuming(verdict: Verdict, old: Program, new: Program) -> Verdict:
    assumptions = (*old.assumptions, *new.assumptions, *verdict.assumptions)
    return replace(verdict, assumptions=tuple(dict.fromkeys(assumptions)))


def _in_turns(
    readings: list[tuple[Program, Program]], deadline: float
) -> Iterator[tuple[tuple[Program, Program], float]]:
    """Each gets an equal part of the time that is left when its turn comes."""
    for done, reading in enumerate(readings):
        yield reading, _part_of(deadline, 1 / (len(readings) - done))


def _part_of(deadline: float, share: float) -> float:
    now = time.monotonic()
    return now + (deadline - now) * share
