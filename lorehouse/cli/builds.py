"""Commands that take in build results."""

import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from warehouse.errors import InputError
from warehouse.text.wording import counted
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from connectors.git.repository import Repository
    from connectors.recorded.uploads import Upload
    from lorehouse.recording import Recorded

commands = typer.Typer(rich_help_panel="Builds and tests")

_MOST_LOG_BYTES = 256_000


@commands.command()
def record(
    files: Annotated[list[str] | None, typer.Argument(help="More reports, of any kind.")] = None,
    commit: Annotated[
        str, typer.Option(metavar="SHA", help="The commit that was tested.")
    ] = "HEAD",
    junit: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="JUnit XML: a file, folder or glob. Repeatable."),
    ] = None,
    coverage: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="coverage.py data, LCOV or a Go profile. Repeatable."),
    ] = None,
    branch: Annotated[str | None, typer.Option(help="Default: found with git.")] = None,
    pull_request: Annotated[int | None, typer.Option(min=1, help="Its number.")] = None,
    build: Annotated[str | None, typer.Option(help="The CI's id. Default: the commit.")] = None,
    job: Annotated[str | None, typer.Option(help="A name, for a build with several.")] = None,
    shard: Annotated[str | None, typer.Option(metavar="I/N", help="Counting from 1.")] = None,
    url: Annotated[str | None, typer.Option(help="The build's page.")] = None,
    exit_status: Annotated[int | None, typer.Option(help="Not 0 fails the job.")] = None,
    log: Annotated[Path | None, typer.Option(metavar="FILE", help="Its end is kept.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Only some tests were run.")] = False,
    repo: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: this checkout's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store the test results and coverage of one CI job. Twice changes nothing."""
    from connectors.recorded.uploads import Run
    from lorehouse import recording

    workspace = Workspace.from_environment()
    given = [*(junit or ()), *(coverage or ()), *(files or ())]
    uploads = [each for pattern in given for each in _uploads(pattern)]
    run = Run(
        commit=commit.strip(),
        branch=branch,
        pull_request=pull_request,
        build=build,
        job=job,
        shard=shard,
        url=url,
        exit_status=exit_status,
        log=_end_of(log) if log else None,
        partial=partial,
    )
    source, checkout = _repository(workspace, repo)
    recorded = recording.record(workspace, source, run, uploads, checkout)
    print_json(recorded) if as_json else say(_described(recorded))
    print_notes(recorded.notes)
    if recorded.problems:
        raise InputError("; ".join(recorded.problems))


def _repository(workspace: Workspace, name: str | None) -> "tuple[str, Repository | None]":
    from connectors.git.repository import Repository
    from lorehouse.here import find_here

    here = find_here(workspace, Path.cwd())
    if here and here.source and name in (None, here.source):
        return here.source, Repository(here.checkout.root)
    if name:
        return name, None
    if here:
        raise InputError(
            "this checkout is not a source: run `lorehouse add repo .`, or give --repo"
        )
    if len(repos := workspace.settings().repos) != 1:
        raise InputError(
            "say which repository was tested: give --repo, or run this in its checkout"
        )
    return next(iter(repos)), None


def _uploads(pattern: str) -> "list[Upload]":
    """Of a folder, the reports in it. Of a file or glob, all that it names."""
    from connectors.recorded.uploads import Upload
    from connectors.reports import looks_like_report, read_report

    path = Path(pattern).expanduser()
    if pattern and path.is_dir():
        named = (x for x in sorted(path.rglob("*")) if x.is_file() and looks_like_report(x.name))
        inside = (Upload(str(each.relative_to(path)), _content(each)) for each in named)
        found = [each for each in inside if read_report(*each)]
    else:
        matches = glob.glob(pattern, recursive=True, include_hidden=True)  # noqa: PTH207
        paths = [path] if pattern and path.exists() else sorted(map(Path, matches))
        found = [Upload(each.name, _content(each)) for each in paths if not each.is_dir()]
    if not found:
        raise InputError(f"there is no report at {pattern!r}")
    return found


def _content(path: Path) -> bytes:
    from connectors.reports import MOST_REPORT_BYTES

    try:
        with path.open("rb") as file:
            return file.read(MOST_REPORT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _end_of(log: Path) -> str:
    try:
        with log.open("rb") as file:
            if file.seekable():
                file.seek(max(0, file.seek(0, os.SEEK_END) - _MOST_LOG_BYTES))
            return file.read().decode(errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {log}: {error.strerror}") from None


def _described(recorded: "Recorded") -> str:
    parts = [counted(recorded.tests, "test")]
    parts += [f"{recorded.failed:,} failed"] * bool(recorded.failed)
    parts += [f"coverage of {counted(recorded.measured_files, 'file')}"] * bool(
        recorded.measured_files
    )
    where = f"{recorded.commit[:7]}{f' on {recorded.branch}' * bool(recorded.branch)}"
    done = "recorded" if recorded.changed else "already recorded"
    return f"{recorded.source}: {done} {where}: {', '.join(parts)}"
