import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.runners import plan_of
from warehouse.errors import InputError
from warehouse.selection.budget import parse_budget, spoken
from warehouse.selection.model import ChosenTest
from warehouse.selection.nesting import holds
from warehouse.selection.ordering import Past, Record, likeliest_first
from warehouse.selection.shards import parse_shard

FILES = [f"tests/{folder}/test_{number}.py" for folder in "abc" for number in range(4)]
TESTS = [f"{path}::Cart::test_{number}" for path in FILES for number in range(2)]
IDS = ["tests/a", "tests/b/", *FILES, *(f"{path}::Cart" for path in FILES), *TESTS]


def timed(**seconds):
    files = [f"test_{name}.py" for name in seconds]
    return files, Past(Record(f"test_{name}.py::test", each) for name, each in seconds.items())


def names(tests):
    return "".join(test.id.removeprefix("test_").removesuffix(".py") for test in tests)


def test_near_failing_and_quick_tests_come_first():
    distances = {"far": 3, "slow": 1, "quick": 1, "failing": 3, "edited": 0}
    past = Past([Record("slow::a", 5), Record("slow::b", 4), Record("quick::a", 6)])
    past.failure_rate["failing"] = 0.6
    ordered = likeliest_first(
        [ChosenTest(*each[:1], "", each[1]) for each in distances.items()], past
    )
    assert [test.id for test in ordered] == ["edited", "failing", "quick", "slow", "far"]
    assert ordered[3].seconds == 9


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    ids=st.lists(st.sampled_from(IDS), max_size=20) | st.just([None]),
    seconds=st.dictionaries(st.sampled_from(TESTS), st.floats(0, 100)),
    count=st.integers(2, 7),
    runner=st.sampled_from([None, "pytest", "django"]),
)
def test_shards_are_complete_disjoint_balanced_and_repeatable(ids, seconds, count, runner):
    records = [Record(test, seconds.get(test, 1)) for test in TESTS]
    jobs = plan_of(runner, FILES, *ids, past=Past(records), shards=count).jobs
    assert len(jobs) == count
    for test in TESTS:
        is_affected = any(each is None or holds(each, test) for each in ids)
        assert sum(holds(each.id, test) for job in jobs for each in job.tests) == is_affected
    loads = [job.seconds or 0 for job in jobs]
    longest = max((test.seconds for job in jobs for test in job.tests), default=0)
    assert max(loads) - min(loads) <= longest + 0.05
    again = plan_of(runner, FILES[::-1], *ids[::-1], past=Past(records[::-1]), shards=count)
    assert again.jobs == jobs


def test_shards_follow_durations_and_not_counts():
    files, past = timed(a=9, b=3, c=3, d=2, e=1)
    jobs = plan_of("pytest", files, *files, past=past, shards=2).jobs
    assert [(names(job.tests), job.seconds) for job in jobs] == [("a", 9), ("edbc", 9)]


def test_a_suite_that_cannot_be_divided_runs_whole_in_the_first_shard():
    first, second = plan_of("pytest", ["checks.py"], None, shards=2).jobs
    assert (first.all, first.arguments) == (True, [])
    assert (second.is_empty, second.arguments) == (True, ["--version"])


def test_a_budget_is_unsafe_only_when_it_leaves_something_out():
    files, past = timed(a=50, b=20, c=30)
    for ids in (files, [None]):
        cut = plan_of("pytest", files, *ids, past=past, budget=60).whole
        assert (cut.all, cut.unsafe, names(cut.tests), names(cut.left_out)) == (0, 1, "bc", "a")
        assert cut.notes == ["unsafe: the budget of 1m leaves out 1 of 3 affected tests"]
        assert not plan_of("pytest", files, *ids, past=past, budget=100).whole.unsafe
    assert plan_of("pytest", files, None, past=past, budget=100).whole.all
    assert names(plan_of("pytest", files, *files, past=past, budget=1).whole.tests) == "b"


def test_budgets_and_shards_are_read_strictly():
    assert [spoken(parse_budget(each)) for each in ("90s", "1.5h", "2s")] == [
        "1m30s",
        "1h30m",
        "2s",
    ]
    assert parse_shard("2/4") == (2, 4)
    for parse, texts in ((parse_budget, "5 0s -1m 5mm"), (parse_shard, "0/4 5/4 2 1/0 1/501")):
        for text in texts.split():
            with pytest.raises(InputError):
                parse(text)
