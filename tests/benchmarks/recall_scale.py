#!/usr/bin/env python3
"""Rank and time `recall` among 100 and 10,000 facts on Django's symbols."""

import argparse
import random
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from statistics import median

from harness import DJANGO, Json, Workspace, conclude, seconds, workspace

from lorehouse.memory.evidence import anchors_for
from lorehouse.memory.place import Place, find_place
from lorehouse.memory.recalling import recall
from lorehouse.memory.storage import writing
from warehouse.memory.facts import Author, Fact
from warehouse.workspace import Workspace as Home

FEW, MANY, EDITED = 100, 10_000, 20
MOST_RATIO = 2
QUESTION = "is it safe to change the cache timeout and retry handling?"
WORDS = "lock order locale header query index signal import thread field form migration".split()  # noqa: SIM905
SYMBOLS = """select path, split_part(id, '#', 2) as key from symbols
             where path like 'django/%.py' and kind in ('function', 'method') order by id"""


def text_of(number: int, chance: random.Random) -> str:
    """An edited symbol's fact has none of the question's words. A third of the rest have all."""
    words = " ".join(chance.sample(WORDS, 6))
    if number >= EDITED and number % 3 == 0:
        return f"It is safe to change the cache timeout and retry handling, given {words}."
    return f"Mind the {words} here."


def place_of(space: Workspace) -> Place:
    return find_place(Home(space.home), None, space.repo)


def remember(space: Workspace, symbols: list[Json], chance: random.Random) -> None:
    place = place_of(space)
    with writing(place, Author("bench", "person"), "Add facts") as notebook:
        names = [*dict.fromkeys(map(_name, symbols))]
        anchors = {f"{x.path}#{x.symbol}": x for x in anchors_for(place, notebook, names)}
        notebook.put(
            Fact(
                id=f"{number:010x}",
                text=text_of(number, chance),
                kind="gotcha",
                status="kept",
                author="bench",
                authority="person",
                confidence=0.5 if number < EDITED else 1.0,
                created_at=datetime.now(UTC),
                evidence=(anchors[_name(symbol)],),
            )
            for number, symbol in enumerate(symbols)
        )


def as_process(space: Workspace, symbol: Json) -> list[str]:
    found = space.json("recall", QUESTION, "--path", symbol["path"], "--symbol", _name(symbol))
    return [each["id"] for each in found["facts"]]


def in_process(space: Workspace, symbol: Json) -> list[str]:
    found = recall([place_of(space)], QUESTION, paths=[symbol["path"]], symbols=[_name(symbol)])
    return [each.id for each in found.facts]


def _name(symbol: Json) -> str:
    return f"{symbol['path']}#{symbol['key']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with workspace(DJANGO) as few:
        few.index()
        many = replace(few, home=shutil.copytree(few.home, few.home.with_name("many")))
        symbols = few.json("sql", SYMBOLS)
        edited = chance.sample(symbols, EDITED)
        others = chance.choices([x for x in symbols if x not in edited], k=MANY - EDITED)
        remember(few, [*edited, *others][:FEW], chance)
        remember(many, [*edited, *others], chance)
        found = sum(f"{n:010x}" in as_process(many, x)[:3] for n, x in enumerate(edited))
        figures, holds = [f"{found} of {EDITED} in the top three"], found == EDITED
        for label, call in (("process", as_process), ("in process", in_process)):
            call(few, edited[0])
            # Taking turns spreads the machine's other load over both.
            times = [
                [seconds(partial(call, space, symbol)) for space in (few, many)]
                for symbol in edited * options.rounds
            ]
            short, long = map(median, zip(*times, strict=True))
            figures.append(f"{label} {short:.3f} s to {long:.3f} s, {long / short:.2f}x")
            holds &= long <= MOST_RATIO * short
    conclude(f"{FEW} to {MANY:,} facts: {'; '.join(figures)}", holds)


if __name__ == "__main__":
    main()
