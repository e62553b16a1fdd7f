"""Markdown, text and CSV, in whichever encoding they were saved."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from connectors.documents.limits import MOST_BYTES, UnreadableError
from connectors.documents.markdown import table
from warehouse.text.decoding import NotTextError, decode

_SEPARATORS = "\t;,|"  # The first wins a tie: decimal commas are as regular as separators.
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_EMBEDDED_FILE = re.compile(r"data:[\w.+-]{1,40}/[\w.+-]{1,80};base64,[A-Za-z0-9+/=]+")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_SAMPLE_SIZE = 100_000


def read_markdown(content: bytes) -> Iterator[str]:
    yield _EMBEDDED_FILE.sub("", _decoded(content))


def read_csv(content: bytes) -> Iterator[str]:
    text = _decoded(content)
    csv.field_size_limit(MOST_BYTES)
    if declared := _DECLARED_SEPARATOR.match(text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _regularity(text[:_SAMPLE_SIZE], each))
    yield from table(_rows(text, separator))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _regularity(sample: str, separator: str) -> int:
    """How many rows this separator cuts into the same number of cells."""
    widths = Counter(len(row) for row in islice(_rows(sample, separator), 200) if len(row) > 1)
    return max(widths.values(), default=0)


def _decoded(content: bytes) -> str:
    try:
        text = decode(content)
    except NotTextError as error:
        raise UnreadableError(f"not text ({error.reason})") from None
    return (_in_another_script(content) or text).replace("\r\n", "\n").replace("\r", "\n")


def _in_another_script(content: bytes) -> str | None:
    """Western text has an accent here and there, while Cyrillic or Japanese has long runs."""
    runs = [len(run) for run in _HIGH_BYTES.findall(content[:_SAMPLE_SIZE])]
    if b"\0" in content or sum(runs) <= 2 * len(runs):
        return None
    if content.decode(errors="replace")[:_SAMPLE_SIZE].count("\ufffd") * 4 < sum(runs):
        return None  # UTF-8, with a stray byte at most.
    from charset_normalizer import from_bytes

    best = from_bytes(content).best()
    return str(best) if best else None
