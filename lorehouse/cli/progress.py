"""A sync's progress on stderr: a bar on a terminal, a line per step in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from lorehouse.cli.output import say
from warehouse.progress import Progress


@contextmanager
def watching() -> Iterator[Callable[[str], Progress]]:
    """Yield a function that starts showing one source's progress."""
    with ExitStack() as shown:

        def watch(source: str) -> Progress:
            shown.close()
            return shown.enter_context(_bar(source)) if sys.stderr.isatty() else _lines(source)

        yield watch


@contextmanager
def _bar(source: str) -> Iterator[Progress]:
    from rich import progress as bars
    from rich.console import Console

    columns = ("{task.description}", bars.BarColumn(), "{task.fields[count]}")
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        tasks = {}

        def show(step: str, done: int = 0, total: int | None = None) -> None:
            if step not in tasks:
                for task in display.task_ids:
                    display.remove_task(task)
                tasks[step] = display.add_task(f"{source}: {step}", total=total, count="")
            display.update(tasks[step], completed=done, count=f"{done}/{total}" if total else "")

        yield show


def _lines(source: str) -> Progress:
    seen = set()

    def show(step: str, done: int = 0, total: int | None = None) -> None:
        if step not in seen:
            seen.add(step)
            say(f"{source}: {step}" + (f" ({total:,})" if total else ""), err=True)

    return show
