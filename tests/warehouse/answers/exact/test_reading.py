import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from warehouse.answers.answer import Turn
from warehouse.answers.exact import (
    KINDS,
    calls,
    changes,
    definitions,
    hierarchy,
    impact,
    owners,
    paths,
    routes,
)
from warehouse.answers.exact.kind import Kind
from warehouse.answers.exact.periods import split_period
from warehouse.answers.exact.reading import readings

NOW = datetime(2031, 3, 13, 15, tzinfo=UTC)  # A Thursday.
TABLE = Path(__file__).with_name("phrasings.txt")
NAMED = {
    "callers": calls.CALLERS,
    "callees": calls.CALLEES,
    "definition": definitions.DEFINITION,
    "derived": hierarchy.DERIVED,
    "bases": hierarchy.BASES,
    "impact": impact.IMPACT,
    "tests": impact.TESTS,
    "owners": owners.OWNERS,
    "changes": changes.CHANGES,
    "paths": paths.PATHS,
    "routes": routes.ROUTES,
    "search": None,
}


def phrasings(file=TABLE):
    kind = None
    for line in filter(None, file.read_text().split("\n")):
        if line.startswith("# "):
            kind = line[2:]
        else:
            yield kind, line


def misread(kind, phrasing, x="charge_card", y="send_mail"):
    """None if it is read as that kind of question, about those names."""
    found = readings(KINDS, phrasing.format(x=x, y=y), [], NOW)
    if kind == "search":
        return f"{phrasing}: captured" if found else None
    wanted = [name for name, slot in ((x, "{x}"), (y, "{y}")) if slot in phrasing]
    if not found:
        return f"{phrasing}: not recognised"
    names = [name.text.removesuffix("()") for name in found[0].names]
    is_right = found[0].kind is NAMED[kind] and (kind == "routes" or sorted(names) == wanted)
    label = next(label for label, each in NAMED.items() if each is found[0].kind)
    return None if is_right else f"{phrasing}: {label} of {names}"


@pytest.mark.parametrize("x", ["charge_card", "Parcel.weigh", "chargeCard", "pkg/billing.py"])
def test_ordinary_phrasings_are_understood(x):
    assert [*filter(None, (misread(*each, x=x) for each in phrasings()))] == []


@pytest.mark.parametrize("name", ["refund", "run", "get", "list", "update", "call", "test"])
def test_a_name_may_be_an_ordinary_word(name):
    for kind, phrasing in [
        ("callers", "who calls {x}?"),
        ("definition", "where is the {x} function defined?"),
        ("impact", "what breaks if I change {x}?"),
    ]:
        found = readings(KINDS, phrasing.format(x=name), [], NOW)
        assert (NAMED[kind], [name]) in [(x.kind, [n.text for n in x.names]) for x in found[:3]]


def test_no_question_of_the_search_benchmark_is_captured():
    files = sorted((Path(__file__).parents[3] / "benchmarks/data/questions").glob("*.json"))
    asked = [each["q"] for file in files for each in json.loads(file.read_text())["questions"]]
    assert len(asked) > 100
    assert [question for question in asked if readings(KINDS, question, [], NOW)] == []


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("today", "on 2031-03-13"),
        ("yesterday", "on 2031-03-12"),
        ("since yesterday", "since 2031-03-12"),
        ("this week", "since 2031-03-10"),
        ("last week", "from 2031-03-03 to 2031-03-09"),
        ("since last week", "since 2031-03-03"),
        ("in the last week", "since 2031-03-06"),
        ("over the past 10 days", "since 2031-03-03"),
        ("in the last couple of weeks", "since 2031-02-27"),
        ("since 3 days ago", "since 2031-03-10"),
        ("this month", "since 2031-03-01"),
        ("last month", "from 2031-02-01 to 2031-02-28"),
        ("this year", "since 2031-01-01"),
        ("since Monday", "since 2031-03-10"),
        ("last Thursday", "on 2031-03-06"),
        ("since 2030-12-24", "since 2030-12-24"),
        ("since March 3rd", "since 2031-03-03"),
        ("since the 3rd of March", "since 2031-03-03"),
        ("since Dec 1, 2029", "since 2029-12-01"),
        ("in May", "from 2030-05-01 to 2030-05-31"),
        ("lately", "lately"),
    ],
)
def test_periods(text, period):
    rest, found = split_period(f"what changed in billing {text}?", NOW)
    assert (rest.split(), str(found)) == (["what", "changed", "in", "billing", "?"], period)


@pytest.mark.parametrize("text", ["what may break", "since 2030-13-45", "in the last 9999 years"])
def test_what_is_no_period(text):
    assert split_period(text, NOW) == (text, None)


def test_a_new_kind_needs_only_phrasings_and_a_handler():
    deploys = Kind(lambda graph, asked: None, "why is X (paused|frozen)", "is cd (on|off)")

    def read(question, *earlier):
        [asked] = readings([*KINDS, deploys], question, earlier, NOW)[:1]
        return asked.kind, [name.text for name in asked.names]

    assert read("Why is main paused?") == (deploys, ["main"])
    assert read("is CD off") == (deploys, [])
    assert read("and staging?", Turn("why is main paused?", "")) == (deploys, ["staging"])
