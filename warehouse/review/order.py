"""The order in which to merge changes, some of which should wait for others."""

from collections.abc import Collection, Sequence


def merge_order(
    preferred: Sequence[str], waits: Collection[tuple[str, str]]
) -> tuple[list[str], list[list[str]]]:
    """`preferred`, with the first of each pair put after the second; and the cycles among them."""
    ahead = {label: _waited_for(label, waits) for label in preferred}
    order: list[str] = []
    cycles = []
    while left := [each for each in preferred if each not in order]:
        # Free to go is whatever waits only for those that wait for it in turn.
        first = next(x for x in left if all(x in ahead[y] for y in ahead[x].difference(order)))
        together = [each for each in left if each == first or each in ahead[first]]
        order += together
        if len(together) > 1:
            cycles.append(together)
    return order, cycles


def _waited_for(label: str, waits: Collection[tuple[str, str]]) -> set[str]:
    found: set[str] = set()
    newest = {label}
    while newest := {first for later, first in waits if later in newest} - found:
        found |= newest
    return found
