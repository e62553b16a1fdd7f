"""Worktrees that are paired with a memory branch."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, print_table, say
from lorehouse.cli.places import Repo, choose_place
from warehouse.text.wording import counted

if TYPE_CHECKING:
    from lorehouse.memory.worktrees import PairedWorktree, Worktrees

Branch = Annotated[
    str | None, typer.Argument(help="Its branch or path. Default: the worktree that you are in.")
]
_MOST_LISTED = 20

_worktree = typer.Typer(
    no_args_is_help=True, help="Work on a branch with its own memory and graph."
)
commands = typer.Typer()
commands.add_typer(_worktree, name="worktree")


@_worktree.command()
def add(
    branch: Annotated[
        str | None, typer.Argument(help="New or existing. Default: that of this worktree.")
    ] = None,
    path: Annotated[Path | None, typer.Argument(help="Default: beside the main checkout.")] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="REV", help="Start a new branch here, not at HEAD."),
    ] = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Make a git worktree, or adopt one, and give it private memory."""
    from lorehouse.memory.worktrees import add_worktree

    _print(add_worktree(choose_place(repo), branch, path, start=start), as_json)


@_worktree.command("list")
def list_(repo: Repo = None, as_json: AsJson = False) -> None:
    """List the paired worktrees, and share the memory of those that have merged."""
    from lorehouse.memory.worktrees import list_worktrees

    found = list_worktrees(choose_place(repo))
    if as_json:
        print_json(found)
    elif found.worktrees:
        rows = [(x.branch, _code(x), _memory(x), x.path or "(gone)") for x in found.worktrees]
        print_table(("branch", "code", "memory", "path"), rows)
    else:
        say("no paired worktrees: make one with `lorehouse worktree add BRANCH`")
    print_notes(found.notes)


@_worktree.command()
def status(branch: Branch = None, repo: Repo = None, as_json: AsJson = False) -> None:
    """Show whether a worktree's code has merged, and what its memory holds in private."""
    from lorehouse.memory.worktrees import worktree_status

    _print(worktree_status(choose_place(repo), branch), as_json)


@_worktree.command()
def merge(
    branch: Branch = None,
    force: Annotated[bool, typer.Option("--force", help="Though its code has not merged.")] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Give a worktree's memory to the team now. Merging the code is left to git."""
    from lorehouse.memory.worktrees import merge_worktree

    _print(merge_worktree(choose_place(repo), branch, force=force), as_json)


@_worktree.command()
def remove(
    branch: Branch = None,
    force: Annotated[
        bool, typer.Option("--force", help="Throw away uncommitted edits and private memory.")
    ] = False,
    delete_branch: Annotated[
        bool, typer.Option("--delete-branch", help="Delete its git branch too.")
    ] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Remove a worktree and its memory branch, unless that would lose something."""
    from lorehouse.memory.worktrees import remove_worktree

    place = choose_place(repo)
    _print(remove_worktree(place, branch, force=force, delete_branch=delete_branch), as_json)


def _print(result: "Worktrees", as_json: bool) -> None:
    from lorehouse.tasks.text import abridged

    if as_json:
        print_json(result)
    else:
        if result.done:
            say(result.done)
        for each in result.worktrees:
            say(f"branch  {each.branch}\npath    {each.path or '(gone)'}")
            say(f"code    {_code(each)}\nmemory  {_memory(each)}")
            for fact in each.private_facts[:_MOST_LISTED]:
                say(f"  {fact.id}  {fact.status:9}  {abridged(fact.text)}")
    print_notes(result.notes)


def _code(worktree: "PairedWorktree") -> str:
    stages = {
        "no commits": "no commits of its own",
        "unmerged": f"not in {worktree.target} yet",
        "merged": f"merged into {worktree.target}",
        "deleted": "branch deleted",
        None: "unreadable",
    }
    edits = len(worktree.uncommitted)
    return stages[worktree.stage] + f", {counted(edits, 'file')} uncommitted" * bool(edits)


def _memory(worktree: "PairedWorktree") -> str:
    if worktree.memory_folder:
        return f"in {worktree.memory_folder}/, with the code"
    if worktree.private_facts:
        return counted(len(worktree.private_facts), "private fact")
    return "private tasks or notes" if worktree.private_files else "nothing private"
