"""The one repository that a command is about, and who is running it."""

import getpass
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warehouse.errors import InputError
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.memory.place import Place
    from warehouse.memory.facts import Author

Repo = Annotated[
    str | None,
    typer.Option("--repo", metavar="NAME", help="The repository. Default: this checkout's."),
]
Agent = Annotated[
    str | None,
    typer.Option(
        "--agent", metavar="NAME", envvar="LOREHOUSE_AGENT", help="Act as this agent, not a person."
    ),
]


def choose_place(repo: str | None) -> "Place":
    from lorehouse.memory.place import find_place

    return find_place(Workspace.from_environment(), repo, Path.cwd())


def choose_author(agent: str | None) -> "Author":
    from warehouse.memory.facts import Author

    if agent is not None and not agent.strip():
        raise InputError("--agent needs a name")
    if agent := agent or os.environ.get("LOREHOUSE_AGENT"):
        return Author(agent, "agent")
    return Author(getpass.getuser(), "person")
