import pytest

from tests.support.work import misbehave
from warehouse.workers import BATCH_ITEMS, map_isolated


def results_of(items):
    return list(map_isolated(misbehave, items, cpu_seconds=0.3, fallback="gave up on {}".format))


@pytest.mark.parametrize("trouble", ["spin", "crash"])
def test_an_item_that_spins_or_crashes_costs_only_itself(trouble):
    items = list(range(3 * BATCH_ITEMS))
    for place in (BATCH_ITEMS + 5, BATCH_ITEMS + 6, len(items) - 1):
        items[place] = trouble
    expected = [f"gave up on {item}" if item == trouble else f"did {item}" for item in items]
    assert results_of(items) == expected


def test_an_exception_is_a_bug_and_is_not_hidden():
    with pytest.raises(ValueError, match="a bug"):
        results_of([1, "raise"])


def test_no_items_give_no_results():
    assert results_of([]) == []
