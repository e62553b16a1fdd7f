"""Verdicts as lines of text, for a terminal or an agent."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from warehouse.text.wording import counted
from warehouse.verify.results import Checked, Verification
from warehouse.verify.verdicts import Kind

_MOST_NAMED = 6
_ORDER: tuple[Kind, ...] = ("proved", "bounded", "unknown", "differs")


def in_order(found: Verification) -> list[Checked]:
    """What needs a look comes last, beside the headline."""
    return sorted(found.functions, key=lambda each: _ORDER.index(each.verdict))


def headline(found: Verification) -> str:
    since = f" since {found.base[:7]}" if found.base else ""
    if not found.functions:
        return f"No function has two versions to compare{since}."
    return (
        f"{counted(len(found.functions), 'function')} compared{since}: {shares(found.functions)}."
    )


def shares(functions: Sequence[Checked]) -> str:
    counts = Counter(each.verdict for each in functions)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in _ORDER if counts[kind])


def in_brief(functions: Sequence[Checked]) -> Iterator[tuple[Checked, str]]:
    """For a review: those with a result, the differences first, each with one line."""
    known = (each for each in functions if each.verdict != "unknown")
    for each in sorted(known, key=lambda each: -_ORDER.index(each.verdict)):
        yield each, "; ".join(details(each))


def heading(checked: Checked) -> str:
    return " ".join(f"{checked.name}  {checked.path}:{checked.line}".splitlines())


def details(checked: Checked) -> Iterator[str]:
    yield from difference_lines(checked) if checked.difference else [checked.reason]
    yield from (f"assuming {each}" for each in checked.assumptions)


def difference_lines(checked: Checked) -> Iterator[str]:
    if found := checked.difference:
        given = ", ".join(f"{name} = {value}" for name, value in found.input.items())
        yield f"with {given}" if given else "on every call"
        yield f"the old one {found.old}"
        yield f"the new one {found.new}"


def caveats(found: Verification) -> Iterator[str]:
    """What holds for every verdict, and what none is about."""
    if any(each.verdict in ("proved", "bounded") for each in found.functions):
        yield from (f"Proofs assume that {each}." for each in found.assumptions)
    by_reason = defaultdict(list)
    for each in found.unchecked:
        by_reason[each.reason].append(f"{each.path}#{each.name}" if each.name else each.path)
    for reason, names in by_reason.items():
        more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
        yield " ".join(f"No verdict ({reason}): {', '.join(names[:_MOST_NAMED])}{more}".split())
