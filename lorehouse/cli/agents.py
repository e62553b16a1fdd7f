"""The MCP server, and setting agents up to use it."""

from enum import StrEnum
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from warehouse.errors import InputError
from warehouse.workspace import Workspace

commands = typer.Typer(rich_help_panel="Coding agents")

_DONE = {"create": "Created", "update": "Updated"}


class ClientName(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    CURSOR = "cursor"
    VSCODE = "vscode"
    GEMINI = "gemini"


@commands.command()
def mcp(
    folder: Annotated[
        Path | None, typer.Option(help="The agent's checkout. Default: the current folder.")
    ] = None,
) -> None:
    """Serve a coding agent over stdin and stdout. The agent starts this itself."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    from lorehouse.mcp.stdio import serve_stdio

    serve_stdio(Workspace.from_environment(), (folder or Path.cwd()).resolve())


@commands.command("setup-agent")
def setup_agent(
    name: Annotated[ClientName, typer.Argument(metavar="CLIENT", help="The coding agent.")],
    apply: Annotated[bool, typer.Option("--apply", help="Write the files.")] = False,
    url: Annotated[
        str | None, typer.Option(help="Use the team's `serve`, and not a local server.")
    ] = None,
    token_env: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --url: the variable that will hold the token."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show, or write, what claude, codex, cursor, vscode or gemini needs to use lorehouse here."""
    from connectors.git.repository import find_checkout
    from lorehouse.agents.clients import CLIENTS
    from lorehouse.agents.setup import set_up_agent

    checkout, client = find_checkout(Path.cwd()), CLIENTS[name]
    root = checkout.root if checkout else Path.cwd()
    setup = set_up_agent(root, client, url=url, token_env=token_env, apply=apply)
    print_notes(setup.notes)
    if as_json:
        print_json(setup)
        return
    for file in setup.files:
        if file.action == "keep":
            say(f"{file.path} is up to date")
        elif apply:
            say(f"{_DONE[file.action]} {file.path}")
        else:
            say(f"Would {file.action} {file.path} with:", bold=True)
            say(f"\n{indent(file.ours.strip(), '    ')}\n")
    if any(file.action != "keep" for file in setup.files):
        say(client.next_step if apply else f"Add --apply to write these in {root}.")
