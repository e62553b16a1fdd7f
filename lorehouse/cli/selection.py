"""The command that selects tests."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lorehouse.cli.output import AsJson


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"
    PYTEST = "pytest"
    UNITTEST = "unittest"
    DJANGO = "django"
    JEST = "jest"
    VITEST = "vitest"
    GO = "go"
    MAVEN = "maven"


commands = typer.Typer(rich_help_panel="Builds and tests")


@commands.command()
def select(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[-- COMMAND]", help="What --run runs.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(metavar="REV", help="The branch to merge into. Default: CI's, or main."),
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="REV", help="The change. Default: the working tree.")
    ] = None,
    run: Annotated[
        bool, typer.Option("--run", help="Run COMMAND on the affected tests, if there are any.")
    ] = False,
    style: Annotated[
        Format, typer.Option("--format", help="How to print them, or for which runner.")
    ] = Format.TEXT,
    explain: Annotated[
        str | None, typer.Option(metavar="TEST", help="Say why this test is selected, or is not.")
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Only part I of N, balanced by duration.")
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Only what fits in a time such as 5m. Unsafe."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Name no test in this file or folder. Repeatable."),
    ] = None,
    summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also append Markdown to this file.")
    ] = None,
    coverage: Annotated[bool, typer.Option(help="Use recorded coverage, if there is any.")] = True,
    audit: Annotated[
        bool, typer.Option("--audit", help="Replay full builds: what would have been missed?")
    ] = False,
    builds: Annotated[int, typer.Option(min=1, help="How many builds --audit replays.")] = 30,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if --audit finds a missed failure.")
    ] = False,
    repo: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source. Default: this checkout's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List or run the tests that a change can affect, likeliest failure first."""
    from lorehouse.cli import selection_modes as modes

    asked = modes.Asked(
        repo, base, head, coverage, style, as_json, shard, budget, summary, ignore or ()
    )
    modes.check_usage(asked, command, run=run, explain=explain, audit=audit, check=check)
    if audit:
        modes.show_audit(asked, builds, check)
    elif command:
        raise typer.Exit(modes.run_tests(asked, command))
    elif explain is not None:
        modes.show_explanation(asked, explain)
    else:
        modes.show_tests(asked)
