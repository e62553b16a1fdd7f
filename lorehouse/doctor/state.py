"""`state.sqlite`, which nothing can rebuild."""

import shutil

from warehouse.aside import new_aside
from warehouse.disk import flush
from warehouse.errors import finds_damage
from warehouse.sqlite_files import copy_readable_rows, verify_database
from warehouse.state import open_state
from warehouse.workspace import Workspace


def check_state(workspace: Workspace) -> str:
    if not workspace.state_file.exists():
        return "none yet"
    verify_database(workspace.state_file)
    with open_state(workspace, ""):
        return f"{workspace.state_file.name} verified"


def mend_state(workspace: Workspace) -> str | None:
    file = workspace.state_file
    if not finds_damage(lambda: check_state(workspace)):
        return None
    aside, draft = new_aside(workspace, "state"), file.with_name(f".{file.name}.new")
    shutil.copy(file, aside)
    while True:
        before = file.stat().st_mtime_ns
        draft.unlink(missing_ok=True)
        draft.touch()
        shutil.copymode(file, draft)
        rows, torn = copy_readable_rows(file, draft)
        flush(draft)
        if file.stat().st_mtime_ns == before:  # Otherwise `serve` wrote to a table that is whole.
            break
    draft.replace(file)
    flush(file.parent)
    if torn is None:
        outcome = "no row could be read, so tokens, votes and waiting questions are lost"
    else:
        lost = f"some of {', '.join(torn)} are lost" if torn else "none was unreadable"
        outcome = f"{rows:,} rows were copied to a new file, and {lost}"
    return f"{outcome}; the damaged file is in {aside}"
