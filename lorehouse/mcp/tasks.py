"""The tool that takes a piece of work through its steps."""

from typing import Annotated, Literal

import msgspec

from lorehouse.mcp.agent import Agent
from lorehouse.mcp.tool import MOST_CHARACTERS, Arguments, Paths, Reply, Repo, Symbols, about
from warehouse.errors import InputError

Action = Literal[
    "start", "check", "research", "decide", "build", "close", "abandon", "show", "list"
]
_KINDS = "code, graph, memory, documents, errors, tests or history"
# What each takes. The steps between these check their own.
_TAKES = {
    "start": ("text", "paths", "symbols"),
    "close": ("id", "text"),
    "abandon": ("id", "text"),
    "show": ("id",),
    "list": (),
}


class Step(Arguments):
    action: Action
    id: Annotated[str, about("Default: your one open task.")] = ""
    text: Annotated[str, about("The request, findings, decision or outcome.", MOST_CHARACTERS)] = ""
    paths: Paths = ()
    symbols: Symbols = ()
    consulted: Annotated[
        dict[str, str], about(f"For research: what you read yourself, by kind: {_KINDS}.", 10)
    ] = msgspec.field(default_factory=dict)
    not_applicable: Annotated[
        dict[str, str], about("For research: why a kind does not apply.", 10)
    ] = msgspec.field(default_factory=dict)
    remember: Annotated[bool, msgspec.Meta(description="For decide: suggest it as a fact.")] = False
    repo: Repo = ""


def task(agent: Agent, given: Step) -> Reply:
    """An optional record for larger work. start: record the request, and check that the index and
    memory are fresh. research: gather evidence. decide: record the decision. build: list what
    changed and its tests. close: list the facts that the change outdated. Each reply names the
    next step."""
    from lorehouse.tasks import steps
    from lorehouse.tasks.text import task_text, tasks_text

    _check(given)
    action, task_id, author, visible = given.action, given.id or None, agent.author, agent.visible
    place = agent.place(given.repo, to_write=action not in ("show", "list"))
    match action:
        case "list":
            listing = steps.list_tasks(place, visible=visible)
            return Reply(tasks_text(listing), listing.notes)
        case "show":
            reply = steps.show_task(place, task_id, visible=visible)
        case "start":
            reply = steps.start_task(
                place, author, given.text, paths=given.paths, symbols=given.symbols, visible=visible
            )
        case "close" | "abandon":
            reply = steps.close_task(
                place, author, task_id, given.text, abandon=action == "abandon", visible=visible
            )
        case step:
            reply = steps.advance_task(
                place,
                author,
                task_id,
                step,
                given.text,
                paths=given.paths,
                symbols=given.symbols,
                consulted=given.consulted,
                not_applicable=given.not_applicable,
                remember=given.remember,
                visible=visible,
            )
    return Reply(task_text(reply), reply.notes)


def _check(given: Step) -> None:
    """What an action would ignore must not look as if it had been recorded."""
    if given.action in _TAKES:
        for name, value in msgspec.structs.asdict(given).items():
            if value and name not in ("action", "repo", *_TAKES[given.action]):
                raise InputError(f"{given.action} takes no `{name}`")
