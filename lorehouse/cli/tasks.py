"""Tasks, from request to close."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Agent, Paths, Repo, Symbols, choose_author, choose_place, from_root
from warehouse.errors import InputError

if TYPE_CHECKING:
    from lorehouse.tasks.model import Step, TaskReply

Id = Annotated[
    str | None, typer.Option("--task", "-t", metavar="ID", help="Default: your only open task.")
]

_task = typer.Typer(no_args_is_help=True, help="Record a piece of work, from request to close.")
commands = typer.Typer()
commands.add_typer(_task, name="task")


@_task.command()
def start(
    request: Annotated[str, typer.Argument(help="What was asked for.")],
    paths: Paths = None,
    symbols: Symbols = None,
    repo: Repo = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Record a request, and check whether the index and memory for its code are fresh."""
    from lorehouse.tasks.steps import start_task

    place, author = choose_place(repo), choose_author(agent)
    inside = [from_root(place, each) for each in paths or ()]
    reply = start_task(place, author, request, paths=inside, symbols=symbols or ())
    _print(reply, as_json)


@_task.command()
def check(
    task: Id = None,
    paths: Paths = None,
    symbols: Symbols = None,
    repo: Repo = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Check again for a lagging index, failing sources, and stale or disputed facts."""
    _print(_advance(repo, agent, task, "check", "", paths, symbols), as_json)


@_task.command()
def research(
    findings: Annotated[str, typer.Argument(help="What you found, to add to the record.")] = "",
    consulted: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=WHAT", help="Evidence that you looked at yourself. Repeatable."),
    ] = None,
    not_applicable: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND=WHY", help="Evidence that does not apply. Repeatable."),
    ] = None,
    budget: Annotated[int, typer.Option(min=200, help="The most tokens of context.")] = 2000,
    task: Id = None,
    paths: Paths = None,
    symbols: Symbols = None,
    repo: Repo = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Gather and account for evidence: code, graph, memory, documents, errors, tests, history."""
    told = {"consulted": _by_kind(consulted), "not_applicable": _by_kind(not_applicable)}
    reply = _advance(repo, agent, task, "research", findings, paths, symbols, budget=budget, **told)
    _print(reply, as_json)


@_task.command()
def decide(
    decision: Annotated[str, typer.Argument(help="What you will do, and why.")],
    remember: Annotated[bool, typer.Option("--remember", help="Also save it as a fact.")] = False,
    task: Id = None,
    paths: Paths = None,
    symbols: Symbols = None,
    repo: Repo = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Record the decision."""
    reply = _advance(repo, agent, task, "decide", decision, paths, symbols, remember=remember)
    _print(reply, as_json)


@_task.command()
def build(task: Id = None, repo: Repo = None, agent: Agent = None, as_json: AsJson = False) -> None:
    """List the symbols that have changed since the start, and the tests that they affect."""
    _print(_advance(repo, agent, task, "build", "", None, None), as_json)


@_task.command()
def close(
    outcome: Annotated[str, typer.Argument(help="How it ended.")] = "",
    abandon: Annotated[bool, typer.Option("--abandon", help="Give the task up.")] = False,
    task: Id = None,
    repo: Repo = None,
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """End a task, and list the notes that its change outdated."""
    from lorehouse.tasks.steps import close_task

    place, author = choose_place(repo), choose_author(agent)
    _print(close_task(place, author, task, outcome, abandon=abandon), as_json)


@_task.command()
def show(
    task: Annotated[str | None, typer.Argument(metavar="ID", help="Default: the open one.")] = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Show all that a task has recorded."""
    from lorehouse.tasks.steps import show_task

    _print(show_task(choose_place(repo), task), as_json)


@_task.command("list")
def list_(
    ended: Annotated[bool, typer.Option("--all", help="Closed and abandoned ones too.")] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """List the open tasks, newest first."""
    from lorehouse.tasks.steps import list_tasks
    from lorehouse.tasks.text import tasks_text

    listing = list_tasks(choose_place(repo), ended=ended)
    if as_json:
        print_json(listing)
    else:
        say(tasks_text(listing, ended=ended))
    print_notes(listing.notes)


def _advance(
    repo: str | None,
    agent: str | None,
    task: str | None,
    step: "Step",
    text: str,
    paths: list[str] | None,
    symbols: list[str] | None,
    **options: Any,
) -> "TaskReply":
    from lorehouse.tasks.steps import advance_task

    place, author = choose_place(repo), choose_author(agent)
    options |= {"paths": [from_root(place, x) for x in paths or ()], "symbols": symbols or ()}
    return advance_task(place, author, task, step, text, **options)


def _by_kind(pairs: list[str] | None) -> dict[str, str]:
    told: dict[str, str] = {}
    for kind, equals, text in (pair.partition("=") for pair in pairs or ()):
        if not equals:
            raise InputError(f"write {kind!r} as KIND=TEXT, such as errors='none are reported'")
        told[kind] = f"{told[kind]}; {text}" if kind in told else text
    return told


def _print(reply: "TaskReply", as_json: bool) -> None:
    from lorehouse.tasks.text import task_text

    if as_json:
        print_json(reply)
    else:
        say(task_text(reply))
    print_notes(reply.notes)
