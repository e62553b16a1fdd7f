"""Finds the headings of Markdown and reStructuredText."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MARKDOWN_SUFFIXES = (".md", ".mdx", ".markdown")
_RST_SUFFIXES = (".rst", ".rest", ".txt")  # Sphinx projects often keep theirs in .txt files.
_LONGEST_HEADING = 200

_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HASH_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_MARKDOWN_UNDERLINE = re.compile(r"(={2,}|-{2,})\s*$")
_RST_ADORNMENT = re.compile(r"""([-=~^"'`#*+_:.])\1{2,}\s*$""")


class Heading(NamedTuple):
    line: int  # Where its section starts, counting from 1.
    level: int  # Lower is further out.
    title: str


def headings_of(path: str, lines: Sequence[str]) -> list[Heading]:
    """The file's headings in order; none when its format has no such thing."""
    if path.lower().endswith(_MARKDOWN_SUFFIXES):
        return list(_markdown_headings([line[:_LONGEST_HEADING] for line in lines]))
    if path.lower().endswith(_RST_SUFFIXES):
        return list(_rst_headings([line[:_LONGEST_HEADING] for line in lines]))
    return []


def _markdown_headings(lines: Sequence[str]) -> Iterator[Heading]:
    fence = ""
    paragraph: list[str] = []
    skipped = _front_matter_length(lines)
    for number, line in enumerate(lines[skipped:], skipped + 1):
        above, paragraph = paragraph, []
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _HASH_HEADING.match(line):
            yield Heading(
                number, len(heading[1]), heading[2].rstrip().removesuffix(f" {heading[1]}")
            )
        elif len(above) == 1 and _MARKDOWN_UNDERLINE.match(line):
            yield Heading(number - 1, 1 if line[0] == "=" else 2, above[0].strip())
        elif line.strip():
            paragraph = [*above[-1:], line]


def _front_matter_length(lines: Sequence[str]) -> int:
    return lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0


def _rst_headings(lines: Sequence[str]) -> Iterator[Heading]:
    levels: dict[tuple[str, bool], int] = {}  # A style's level is the order of its first use.
    previous_underline = -1
    for at in range(1, len(lines)):
        if not _RST_ADORNMENT.match(lines[at]):
            continue
        underline, title = lines[at].rstrip(), lines[at - 1].strip()
        if not title or len(title) > 2 * len(underline) or _RST_ADORNMENT.match(title):
            continue
        overlined = at - 2 > previous_underline and lines[at - 2].rstrip() == underline
        level = levels.setdefault((underline[0], overlined), len(levels))
        first = at - 2 if overlined else at - 1
        if first >= 2 and lines[first - 2].startswith(".. _") and not lines[first - 1].strip():
            first -= 2  # A link target belongs to the section below it.
        yield Heading(first + 1, level, title)
        previous_underline = at
