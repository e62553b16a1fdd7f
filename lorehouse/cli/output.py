"""Writing to a terminal: results on stdout, all else on stderr."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any

import msgspec
import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
PRIORITY_COLOURS = {"high": "red", "medium": "yellow", "low": "cyan"}

# Indexed text is written by others, and must not drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    plain = _CONTROLS.sub("\ufffd", text).encode(encoding, "replace").decode(encoding)
    typer.secho(plain, err=err, **style)


def complain(message: str) -> None:
    say(f"error: {message}", err=True, fg="red")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}", err=True, fg="yellow")


def print_json(value: object) -> None:
    encoded = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode(value)
    typer.echo(msgspec.json.format(encoded, indent=2))


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], write: Callable[..., None] = say
) -> None:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        write(line.rstrip(), bold=row is header)
