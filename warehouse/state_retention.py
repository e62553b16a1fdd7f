"""Deletes what has expired from the small state."""

import time

from warehouse.settings.retention import horizon
from warehouse.state import open_state
from warehouse.workspace import Workspace

# A question that has not had its reply is still owed one.
_OLD_QUESTIONS = "from chat_questions where settled and asked_at < ?"


def expire_state(workspace: Workspace) -> None:
    if not workspace.state_file.exists():
        return
    kept = workspace.settings().retention
    rules: list[tuple[str, str, str | float]] = [("sessions", "ends_at <= ?", time.time())]
    if before := horizon(kept.selection_days):
        rules.append(("selections", "at < ?", before.isoformat()))
    if before := horizon(kept.question_days):
        of_old = f"(channel, message) in (select channel, message {_OLD_QUESTIONS})"
        rules += [(table, of_old, before.isoformat()) for table in ("chat_votes", "chat_questions")]
    with open_state(workspace, "") as database:
        tables = {name for (name,) in database.execute("select name from sqlite_master")}
        due = [
            (f"from {table} where {condition}", [bound])
            for table, condition, bound in rules
            if table in tables
        ]
        # Most syncs find nothing, and then hold up no writer.
        if any(database.execute(f"select 1 {rows}", bound).fetchall() for rows, bound in due):
            database.execute("pragma secure_delete = on")
            for rows, bound in due:
                database.execute(f"delete {rows}", bound)
            database.commit()
            database.execute("vacuum")  # An update may have left copies of a row in free space.
