"""The command that lists documents."""

from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.scope import Everywhere, Repos, choose_scope
from warehouse.text.wording import ago, counted

MOST_MENTIONS_SHOWN = 8

commands = typer.Typer()


@commands.command()
def documents(
    words: Annotated[
        list[str] | None, typer.Argument(help="Only those with these in their title or path.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most to show.")] = 50,
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """List documents, newest first, with the code that each mentions."""
    from warehouse.documents.listing import list_documents

    scope = choose_scope(repos, everywhere)
    settings = scope.workspace.settings()
    # Naming only a source of documents must not hide the code that they mention.
    is_about_code = any(name in settings.repos for name in scope.around or ())
    visible = (
        scope.around if is_about_code or not scope.around else [*scope.around, *settings.repos]
    )
    found = list_documents(scope.workspace, " ".join(words or ()), scope=visible, limit=limit)
    if as_json:
        print_json(found)
    else:
        for each in found.documents:
            say(each.title, bold=True, nl=False)
            say(f"  {each.source}: {each.path}, changed {ago(each.changed_at)}")
            if each.url:
                say(f"    {each.url}", dim=True)
            if each.mentions:
                say(f"    mentions {_named(each.mentions)}", fg="cyan")
        more = f", of which {limit:,} shown" if found.total > limit else ""
        say(counted(found.total, "document") + more, err=True, dim=True)
    print_notes([*scope.notes, *found.notes])


def _named(ids: list[str]) -> str:
    places = (each.partition(":")[2].rpartition("#") for each in ids)
    names = list(dict.fromkeys(key.partition("~")[0] or path for path, _, key in places))
    left = len(names) - MOST_MENTIONS_SHOWN
    return ", ".join(names[:MOST_MENTIONS_SHOWN]) + f" and {left} more" * (left > 0)
