"""The pull requests that are due a look under `serve`. A restart loses none."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from warehouse.state import open_state
from warehouse.workspace import Workspace

_SCHEMA = """
create table if not exists pulls_due (
    source text, pull integer, asks integer not null default 1,
    failures integer not null default 0, not_before real not null, primary key (source, pull));
create table if not exists pulls_polled (
    source text, pull integer, stamp text not null, primary key (source, pull))"""
_ASK = """insert into pulls_due (source, pull, not_before) values (?, ?, ?)
    on conflict (source, pull) do update set asks = asks + 1, failures = 0,
    not_before = min(not_before, excluded.not_before)"""
_FIRST_WAIT_SECONDS = 30
_LONGEST_WAIT_SECONDS = 3_600


class Due(NamedTuple):
    source: str
    pull: int
    asks: int  # Tells whether it was asked for again during its review.
    failures: int


def ask(workspace: Workspace, source: str, pulls: Iterable[int]) -> None:
    with open_state(workspace, _SCHEMA) as database:
        database.executemany(_ASK, [(source, each, time.time()) for each in pulls])


def ask_for_changed(
    workspace: Workspace, source: str, stamps: Mapping[int, str], idle: Iterable[int]
) -> None:
    """`stamps` are of all open pull requests. An `idle` one is left alone when first met."""
    with open_state(workspace, _SCHEMA) as database:
        sql = "select pull, stamp from pulls_polled where source = ?"
        known = {each: stamps[each] for each in idle} | dict(database.execute(sql, [source]))
        changed = sorted(x for x in {*known, *stamps} if known.get(x) != stamps.get(x))
        database.executemany(_ASK, [(source, each, time.time()) for each in changed])
        database.execute("delete from pulls_polled where source = ?", [source])
        rows = [(source, *each) for each in stamps.items()]
        database.executemany("insert into pulls_polled values (?, ?, ?)", rows)


def next_due(workspace: Workspace, now: float) -> Due | None:
    with open_state(workspace, _SCHEMA) as database:
        sql = """select source, pull, asks, failures from pulls_due where not_before <= ?
            order by not_before, pull limit 1"""
        row = database.execute(sql, [now]).fetchone()
    return Due(*row) if row else None


def settle(workspace: Workspace, due: Due) -> None:
    """One that was asked for again goes to the back, so that a busy one holds up no other."""
    with open_state(workspace, _SCHEMA) as database:
        where = "where source = ? and pull = ?"
        database.execute(f"delete from pulls_due {where} and asks = ?", due[:3])
        database.execute(f"update pulls_due set not_before = ? {where}", (time.time(), *due[:2]))


def postpone(workspace: Workspace, due: Due, now: float) -> None:
    wait = min(_FIRST_WAIT_SECONDS << min(due.failures, 10), _LONGEST_WAIT_SECONDS)
    with open_state(workspace, _SCHEMA) as database:
        sql = """update pulls_due set failures = failures + 1, not_before = ?
            where source = ? and pull = ? and asks = ?"""
        database.execute(sql, (now + wait, *due[:3]))
