"""Lets many threads write state at once, by sharing transactions among them."""

import sqlite3
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from warehouse.state import open_state
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _Statement:
    sql: str
    parameters: Sequence[object]
    rows: Future[list[sqlite3.Row]] = field(default_factory=Future)


class Batches:
    """SQLite commits one writer at a time, so a burst would wait for the disk once a statement."""

    def __init__(self, workspace: Workspace, schema: str) -> None:
        self._workspace = workspace
        self._schema = schema
        self._waiting: list[_Statement] = []
        self._busy = False
        self._turn = threading.Condition()

    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[sqlite3.Row]:
        """Returns once the statement is committed, with all that queued up beside it."""
        mine = _Statement(sql, parameters)
        with self._turn:
            self._waiting.append(mine)
            self._turn.wait_for(lambda: mine.rows.done() or not self._busy)
            if mine.rows.done():
                return mine.rows.result()
            batch, self._waiting, self._busy = self._waiting, [], True
        try:
            self._commit(batch)
        finally:
            with self._turn:
                self._busy = False
                self._turn.notify_all()
        return mine.rows.result()

    def _commit(self, batch: list[_Statement]) -> None:
        try:
            with open_state(self._workspace, self._schema) as database:
                database.row_factory = sqlite3.Row
                results = [database.execute(each.sql, each.parameters).fetchall() for each in batch]
        except Exception as error:
            if len(batch) == 1:
                batch[0].rows.set_exception(error)
                return
            for each in batch:  # All were rolled back, and only the one at fault should fail.
                self._commit([each])
        else:
            for each, rows in zip(batch, results, strict=True):
                each.rows.set_result(rows)
