"""Chooses a file's reader, and holds it to the limits."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from connectors.documents import office, pdf, plain
from connectors.documents.isolation import run_isolated
from connectors.documents.limits import (
    MOST_BYTES,
    MOST_CHARACTERS,
    MOST_CPU_SECONDS,
    TOO_LARGE,
    TOO_LONG,
    UnreadableError,
)


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...]
    read: Callable[[bytes], Iterable[str]]  # Yields Markdown, in pieces that end a line.
    is_isolated: bool = True  # Its parser can be made to hang, or to fill the memory.


_OFFICE = "application/vnd.openxmlformats-officedocument"
FORMATS = (
    Format("PDF", (".pdf",), ("application/pdf",), pdf.read_pdf),
    Format("DOCX", (".docx",), (f"{_OFFICE}.wordprocessingml.document",), office.read_docx),
    Format("XLSX", (".xlsx", ".xlsm"), (f"{_OFFICE}.spreadsheetml.sheet",), office.read_xlsx),
    Format("PPTX", (".pptx",), (f"{_OFFICE}.presentationml.presentation",), office.read_pptx),
    Format(
        "CSV", (".csv", ".tsv"), ("text/csv", "text/tab-separated-values"), plain.read_csv, False
    ),
    Format(
        "Markdown",
        (".md", ".markdown", ".mdx"),
        ("text/markdown", "text/x-markdown"),
        plain.read_markdown,
        False,
    ),
    Format("text", (".txt", ".text"), ("text/plain",), plain.read_markdown, False),
)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
_BY_MEDIA_TYPE = {media_type: each for each in FORMATS for media_type in each.media_types}

_INVISIBLE = re.compile("[\0\u00ad\u200b\u2060\ufeff]")
_ODD_SPACE = re.compile("[\u00a0\u2007\u202f]")


def is_readable(name: str, media_type: str | None = None) -> bool:
    return _format_of(name, media_type) is not None


def read_document(name: str, content: bytes, media_type: str | None = None) -> str:
    """Markdown whose headings are the document's own, or its pages, slides or sheets."""
    found = _format_of(name, media_type)
    if found is None:
        raise UnreadableError("not a format that can be read")
    if len(content) > MOST_BYTES:
        raise UnreadableError(TOO_LARGE)
    if found.is_isolated:
        return run_isolated(partial(_read, found, content), MOST_CPU_SECONDS)
    return _read(found, content)


def _format_of(name: str, media_type: str | None) -> Format | None:
    """The type wins, as an export keeps its original's name; but any text may be typed plain."""
    named = _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())
    bare = (media_type or "").partition(";")[0].strip().lower()
    if bare == "text/plain" and named and not named.is_isolated:
        return named
    return _BY_MEDIA_TYPE.get(bare, named)


def _read(found: Format, content: bytes) -> str:
    pieces, size = [], 0
    try:
        for piece in found.read(content):
            pieces.append(piece)
            if (size := size + len(piece)) > MOST_CHARACTERS:
                raise UnreadableError(TOO_LONG)
    except (UnreadableError, ImportError):
        raise
    except MemoryError:
        raise UnreadableError("needs too much memory to read") from None
    except Exception as error:  # Parsers raise anything, and their messages may quote the file.
        raise UnreadableError(f"corrupt, or not {found.name} ({type(error).__name__})") from None
    return _tidied("\n".join(pieces))


def _tidied(text: str) -> str:
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text)))
    text = "\n".join(line.rstrip() for line in text.split("\n")).rstrip()
    return f"{text}\n" if text else ""
