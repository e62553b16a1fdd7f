import pytest

from tests.support.memory import make_fact
from warehouse.memory.conflicts import disagreement, rivals_among
from warehouse.memory.facts import Anchor


def disagree(one, other):
    rivals = rivals_among([one, other], [one, other])
    assert bool(disagreement(one, other)) == bool(disagreement(other, one)) == bool(rivals)
    assert len(rivals) != 1
    return bool(rivals)


def on_f(text, **fields):
    return make_fact(text, "a.py", "f", **fields)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The timeout is 30 s.", "the timeout is 60 seconds"),
        ("Timeout is 30s", "The timeout is set to 1 minute."),
        ("`MAX_RETRIES` is 3", "MAX_RETRIES = 5"),
        ("The page size defaults to 1,000", "The default page size is 100"),
        ("Caching is enabled", "Caching is disabled."),
        ("The upload limit is 10 MB", "The upload limit is 20MB"),
        ("The sample rate is 0.5", "The sample rate is 0.25"),
        ("The Python version is 3.9", "The Python version is 3.12"),
    ],
)
def test_plain_statements_of_two_values_disagree(one, other):
    assert disagree(on_f(one), on_f(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The timeout is 60 s", "The timeout is 1 minute"),
        ("The timeout is 30", "The timeout is 30000 ms"),
        ("The limit is 1 MB", "The limit is 1024 KB"),
        ("The rate is 0.5", "The rate is 0.50"),
        ("The timeout is 30 s in tests", "The timeout is 60 s"),
        ("In tests, the timeout is 30 s", "The timeout is 60 s"),
        ("The timeout is not 30 s", "The timeout is 60 s"),
        ("The timeout is at least 30 s", "The timeout is at least 60 s"),
        ("The timeout was 30 s", "The timeout is 60 s"),
        ("The timeout defaults to 30 s", "The timeout is 60 s"),
        ("The read timeout is 30 s", "The write timeout is 60 s"),
        ("One valid port is 80", "One valid port is 443"),
        ("It is 3", "It is 5"),
        ("It fails if the count is 0", "It fails if the count is 1"),
        ("Never assume the count is 0", "Never assume the count is 1"),
        ("Don't assume count is 0", "Don't assume count is 1"),
        ("Raises because count is 0", "Raises because count is 1"),
        ("The cache is shared", "The cache is slow"),
        ("maxSize is 3", "MaxSize is 5"),
    ],
)
def test_whatever_could_both_be_true_is_left_alone(one, other):
    assert not disagree(on_f(one), on_f(other))


def test_stated_values_are_compared_with_each_other_and_with_plain_text():
    stated = on_f("We wait", subject="Timeout", value="30 s")
    assert disagree(stated, on_f("We hang", subject="the timeout", value="none"))
    assert disagree(stated, on_f("The timeout is 45 s"))
    assert not disagree(stated, on_f("We pause", subject="timeout", value="30 seconds"))
    assert not disagree(stated, on_f("The timeout is 45 s", status="rejected"))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ([], [], True),
        ([], [Anchor("a.py")], False),
        ([Anchor("a.py", "f")], [Anchor("b.py", "f")], False),
        ([Anchor("a.py", "f")], [Anchor("a.py", "g")], False),
        ([Anchor("a.py", "f")], [Anchor("b.py"), Anchor("a.py", "f", (3, 4))], True),
        ([Anchor("a.py", lines=(1, 3))], [Anchor("a.py", lines=(3, 5))], True),
        ([Anchor("a.py", lines=(1, 2))], [Anchor("a.py", lines=(3, 5))], False),
    ],
)
def test_values_disagree_only_on_the_same_code(one, other, expected):
    facts = make_fact("n is 1", evidence=tuple(one)), make_fact("n is 2", evidence=tuple(other))
    assert disagree(*facts) == expected


def test_a_marked_contradiction_needs_no_shared_code():
    first = on_f("Use floats")
    assert disagree(first, make_fact("Use cents", "b.py", contradicts=(first.id,)))
