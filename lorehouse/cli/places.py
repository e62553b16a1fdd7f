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

# What coding agents set in the shells that they run. Without a name here, the value is the name.
# Those that an editor also sets for its user, such as CURSOR_TRACE_ID, are left out.
AGENT_VARIABLES = {
    "LOREHOUSE_AGENT": None,
    "CLAUDECODE": "claude-code",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "CODEX_CI": "codex",
    "CURSOR_AGENT": "cursor",
    "GEMINI_CLI": "gemini-cli",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "CLINE_ACTIVE": "cline",
    "OPENCODE": "opencode",
    "AUGMENT_AGENT": "augment",
    "ANTIGRAVITY_AGENT": "antigravity",
    "AI_AGENT": None,
}

Repo = Annotated[
    str | None,
    typer.Option("--repo", metavar="NAME", help="The repository. Default: this checkout's."),
]
Paths = Annotated[
    list[str] | None,
    typer.Option("--path", metavar="PATH", help="A file or folder to be edited. Repeatable."),
]
Symbols = Annotated[
    list[str] | None,
    typer.Option("--symbol", metavar="NAME", help="A symbol to be edited. Repeatable."),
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


def from_root(place: "Place", path: str) -> str:
    """A path is from the repository's root, unless it names something in the current folder."""
    if place.checkout and path and os.path.lexists(path):
        whole = Path(os.path.normpath(Path.cwd() / path))
        if whole.is_relative_to(place.checkout.root):
            return whole.relative_to(place.checkout.root).as_posix()
    return path and os.path.normpath(path)


def choose_author(agent: str | None) -> "Author":
    """A person, unless an agent says otherwise. Whoever has a shell can claim to be either."""
    from warehouse.memory.facts import Author

    if agent is not None and not agent.strip():
        raise InputError("--agent needs a name")
    found = (name or os.environ[x] for x, name in AGENT_VARIABLES.items() if os.environ.get(x))
    if agent := agent or next(found, None):
        return Author(_name(agent) or "agent", "agent")
    try:
        return Author(_name(getpass.getuser()), "person")
    except (KeyError, OSError):  # A container's user may have no name.
        return Author(f"user-{os.getuid()}", "person")


def _name(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:100]
