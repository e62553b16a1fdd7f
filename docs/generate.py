"""Writes the reference pages from the commands, views and settings. Run it with `make docs`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from docs.settings_page import settings_page
from lorehouse.cli.app import build_app
from warehouse.sql import STATE_VIEWS
from warehouse.store.snapshot import Snapshot
from warehouse.store.views import VIEWS
from warehouse.workspace import Workspace

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Edit that, then run `make docs`. -->\n"

CLI_INTRODUCTION = """\
# Commands

With `--json`, stdout holds one JSON value and all else goes to stderr. Paths are relative to the
repository's root, and lines count from 1.

| Exit code | Meaning |
|---|---|
| 0 | An answer, "I found nothing" included |
| 1 | A failure, such as a source that cannot be synced or an index that is not built |
| 2 | Bad usage or input, such as an unknown name or a broken `lorehouse.toml` |
"""

EXAMPLE = """\
select path, qualified_name, end_line - start_line + 1 as lines
from symbols where kind in ('function', 'method') order by lines desc limit 5"""

SQL_INTRODUCTION = f"""\
# SQL

`lorehouse sql` runs one `SELECT` in DuckDB's dialect over the views below, which span every source.
The five longest functions:

```sh
lorehouse sql "{EXAMPLE}"
```

A query sees one whole commit of each source, even during a sync. It cannot write, load an
extension, or read any file but the Parquet files behind the views. `--json` prints a list of row
objects with full values; the plain table shortens long cells.

`votes` holds people's questions, so it is empty for a reader who is limited to some sources.

`show tables` also lists views that are not on this page, such as `stored_*`. Those are internal,
and may change in any release.
"""


def commands(command: Any = None, words: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Every command and group, with the words that reach it."""
    command = command or typer.main.get_command(build_app())
    yield " ".join(words), command
    for name, child in sorted(getattr(command, "commands", {}).items()):
        yield from commands(child, (*words, name))


def cli_page() -> str:
    sections = [
        f"## {f'lorehouse {words}'.strip()}\n\n```text\n{_help_of(words)}\n```\n"
        for words, _ in commands()
    ]
    return "\n".join([NOTICE, CLI_INTRODUCTION, *sections])


def sql_page() -> str:
    empty = Snapshot(Workspace(DOCS), {})  # With no manifests, it never looks at its workspace.
    sections = []
    for name, state_view in STATE_VIEWS.items():
        state_view.define(empty.connection, name, [])
    for name, view in (VIEWS | STATE_VIEWS).items():
        rows = (f"| `{row[0]}` | {row[1].lower()} |\n" for row in empty.rows(f"describe {name}"))
        sections.append(f"## {name}\n\n{view.row}\n\n| Column | Type |\n|---|---|\n{''.join(rows)}")
    return "\n".join([NOTICE, SQL_INTRODUCTION, *sections])


def _help_of(words: str) -> str:
    plain = {"TYPER_USE_RICH": "0", "COLUMNS": "100"}
    command = [sys.executable, "-m", "lorehouse", *words.split(), "--help"]
    return subprocess.check_output(command, env=os.environ | plain, text=True).strip()


PAGES = {
    "cli.md": cli_page,
    "sql.md": sql_page,
    "settings.md": lambda: f"{NOTICE}\n{settings_page()}",
}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
