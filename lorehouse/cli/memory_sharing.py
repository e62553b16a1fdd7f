"""Where memory is kept, its history, and sharing it."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_table, say
from lorehouse.cli.places import Agent, Repo, choose_author, choose_place
from warehouse.errors import InputError
from warehouse.text.wording import ago

if TYPE_CHECKING:
    from lorehouse.memory.sharing import Shared

commands = typer.Typer()

Commit = Annotated[
    str, typer.Argument(help="A revision of the code, or a memory commit from `memory log`.")
]


@commands.command()
def init(
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="Share the notes through this git repository.")
    ] = None,
    branch: Annotated[str, typer.Option(metavar="NAME", help="The remote's branch.")] = "main",
    token_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="Holds the remote's https token.")
    ] = None,
    folder: Annotated[
        str | None, typer.Option(metavar="PATH", help="Keep them here in the code repository.")
    ] = None,
    local: Annotated[
        bool, typer.Option("--local", help="Keep them in the workspace alone, as by default.")
    ] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Choose where memory is kept. Existing notes are copied there."""
    from lorehouse.memory.sharing import location_text, set_up_memory

    if (remote is not None) + (folder is not None) + local != 1:
        raise InputError("give one of --remote URL, --folder PATH and --local")
    place = choose_place(repo)
    found = set_up_memory(place, folder=folder, remote=remote, branch=branch, token_env=token_env)
    print_json(found) if as_json else say(location_text(found))


@commands.command()
def where(repo: Repo = None, as_json: AsJson = False) -> None:
    """Show where the notes are, and how they are shared."""
    from lorehouse.memory.sharing import locate_memory, location_text

    found = locate_memory(choose_place(repo))
    print_json(found) if as_json else say(location_text(found))


@commands.command()
def pull(repo: Repo = None, as_json: AsJson = False) -> None:
    """Merge the remote's memory into ours, fact by fact."""
    from lorehouse.memory.sharing import pull_memory

    _print_shared(pull_memory(choose_place(repo)), as_json)


@commands.command()
def push(repo: Repo = None, as_json: AsJson = False) -> None:
    """Pull, then send our memory to the remote. Private branches stay here."""
    from lorehouse.memory.sharing import push_memory

    _print_shared(push_memory(choose_place(repo)), as_json)


@commands.command()
def log(
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, help="The most to list.")] = 20,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """List memory's commits, newest first, each with the code commit that it was made at."""
    from lorehouse.memory.ledger import memory_log

    entries = memory_log(choose_place(repo), limit)
    if as_json:
        print_json({"entries": entries})
    elif entries:
        rows = [
            (x.memory_commit[:7], (x.code_commit or "-")[:7], ago(x.at), x.author, x.message)
            for x in entries
        ]
        print_table(("memory", "code", "when", "who", "what"), rows)
    else:
        say("No memory has been committed yet.")


@commands.command()
def at(commit: Commit, repo: Repo = None, as_json: AsJson = False) -> None:
    """List the facts as they were at a commit of the code."""
    from lorehouse.memory.ledger import entry_text, memory_at
    from lorehouse.memory.listing import FactList, ListedFact, list_text

    past = memory_at(choose_place(repo), commit)
    if as_json:
        print_json(past)
        return
    listed = [ListedFact(fact, []) for fact in past.facts]
    say(f"As of {entry_text(past.entry)}:")
    say(list_text(FactList(past.repo, listed, len(listed), [])) or "No facts.")


@commands.command()
def restore(
    commit: Commit, agent: Agent = None, repo: Repo = None, as_json: AsJson = False
) -> None:
    """Put the notes back as they were at a commit of the code. For people only."""
    from lorehouse.memory.ledger import entry_text, restore_memory

    restored = restore_memory(choose_place(repo), choose_author(agent), commit)
    if as_json:
        print_json(restored)
    else:
        say(f"Restored {entry_text(restored.entry)}: {restored.changes.describe()}.")


def _print_shared(shared: "Shared", as_json: bool) -> None:
    from lorehouse.memory.sharing import shared_text

    print_json(shared) if as_json else say(shared_text(shared))
