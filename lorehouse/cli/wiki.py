"""The command that reads, refreshes and exports the wiki."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, print_table, say
from lorehouse.cli.places import Repo, choose_place
from warehouse.errors import InputError
from warehouse.text.wording import counted

if TYPE_CHECKING:
    from lorehouse.memory.place import Place
    from warehouse.wiki.model import Statement, WikiPage

commands = typer.Typer()


@commands.command()
def wiki(
    page: Annotated[
        str | None, typer.Argument(metavar="[PAGE]", help="A page, or a module's folder or file.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write every page there, as Markdown.")
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Update it, and have any model word what is missing.")
    ] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """List the pages of a repository's wiki, show one, or export them."""
    from lorehouse import wiki as wikis

    if (page is not None) + (export is not None) + refresh > 1:
        raise InputError("give one of PAGE, --export and --refresh")
    place = choose_place(repo)
    if refresh:
        done = wikis.update_wiki(place)
        text = f"Made {len(done.redone):,} of {counted(done.pages, 'page')} again."
        text += f" The model worded {counted(len(done.worded), 'module')}." * bool(done.worded)
        print_json(done) if as_json else say(text)
        print_notes(done.notes)
    elif export is not None:
        out = wikis.export_wiki(place, export)
        text = f"{out.folder} has {counted(out.pages, 'page')}: "
        text += f"{len(out.written):,} written, {len(out.deleted):,} deleted."
        print_json(out) if as_json else say(text)
        print_notes(out.notes)
    elif page is not None:
        shown = wikis.wiki_page(place, page)
        print_json(shown) if as_json else _print_page(shown)
        print_notes(shown.notes)
    else:
        _list(place, as_json)


def _list(place: "Place", as_json: bool) -> None:
    from lorehouse.wiki import wiki_index

    index = wiki_index(place)
    rows = [(x.slug, x.title, str(x.needs_review or "")) for x in index.pages]
    print_json(index) if as_json else print_table(("PAGE", "TITLE", "NEEDS REVIEW"), rows)
    print_notes(index.notes)


def _print_page(page: "WikiPage") -> None:
    say(page.title, bold=True)
    for section in page.sections:
        say(section.title and f"\n{section.title}", bold=True)
        if diagram := section.diagram:
            for edge in diagram.edges:
                say(f"  {edge.origin} -> {edge.target} ({edge.text})")
            _print_statement(page, diagram.caption, "  ")
        for each in section.statements:
            _print_statement(page, each, "  ")
            for detail in each.details:
                _print_statement(page, detail, "      ")
        if section.left_out:
            say(f"  …and {section.left_out:,} more.", dim=True)


def _print_statement(page: "WikiPage", statement: "Statement", indent: str) -> None:
    from warehouse.wiki.markdown import place_of

    label = ", ".join(filter(None, (statement.label, statement.why)))
    places = ", ".join(place_of(each, page.repo) for each in statement.sources)
    line = " ".join(f"{statement.text} [{label}: {places}]".split())
    say(indent + line, fg="yellow" if statement.label == "Needs review" else None)
