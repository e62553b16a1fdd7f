"""Puts the commands together, and turns every failure into one line and an exit code.

Commands import their operation only when they run: start-up is most of a question's time.
"""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from lorehouse.cli.output import complain
from warehouse.errors import InputError, LorehouseError, one_line
from warehouse.scrubbed_logs import print_traceback, scrub_logs

_MODULES = (
    "graph",
    "questions",
    "documents",
    "selection",
    "builds",
    "recall",
    "learning",
    "context",
    "memory",
    "worktrees",
    "tasks",
    "agents",
    "fixing",
    "findings",
    "decisions",
    "review",
    "verify",
    "pulls",
    "wiki",
    "sources",
    "health",
    "backups",
    "serving",
    "worker",
    "slack",
)


def build_app(wanted: str | None = None) -> typer.Typer:
    """Typer prepares every command that it is given, so it gets only the `wanted` one if it can."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    groups = []
    for module in _MODULES:
        groups.append(import_module(f"lorehouse.cli.{module}").commands)
        for command in groups[-1].registered_commands:
            if wanted == (command.name or command.callback.__name__):
                app.registered_commands = [command]
                return app
    for group in groups:
        app.add_typer(group)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lorehouse {version('lorehouse')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """A knowledge warehouse for an engineering team. Try `lorehouse ask` in any git checkout."""


def main() -> None:
    gc.set_threshold(200_000, 50, 100)  # The default collects all through our imports.
    os.environ["PYTHONSAFEPATH"] = "1"  # Workers must not import from the user's folder.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own hoards 100 MB.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin once numpy loads.
    scrub_logs()
    try:
        build_app(*sys.argv[1:2])(prog_name="lorehouse")
    except (LorehouseError, OSError) as error:
        complain(one_line(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
    except Exception:
        sys.excepthook = lambda _, error, __: print_traceback(error)  # In place of Typer's.
        raise
    finally:
        gc.freeze()  # Spares the exit a last, slow collection.
