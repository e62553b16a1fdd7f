"""Keeps of a model's reply only what its sources bear out."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from warehouse.answers.answer import Citation

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_HELD = re.compile("\0(\\d+)\0")
_MARK = re.compile(r"( ?)(?:\[|【)\^?(?:[Ss]ources? )?(\d{1,9}(?:(?:, ?|-|\u2013)\d{1,9})*)[\]】]")
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\(([^()\s]*)[^()\n]*\)")
_URL = re.compile(
    r"""(?ix) (?:\b[a-z][a-z0-9+.-]{0,20}://|\bwww\.|\bmailto:|(?<![\w/.@-])
                 (?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|io|dev|ai|co|app|info|xyz)/)
              [^\s<>|`"'\[\]()]*[^\s<>|`"'\[\]().,;:!?]"""
)
# A citation after the full stop belongs to the sentence before it.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) +(?![ \[])|(?<=\]) +(?=[A-Z])")
_NAME = re.compile(r"`([\w./:-]+)(?:\(\))?`")


class Checked(NamedTuple):
    text: str
    sources: list[Citation]  # Those that are cited, numbered afresh.
    has_lost_claims: bool


def checked(reply: str, shown: Sequence[Citation], question: str) -> Checked:
    known = "\n".join(f"{x.source} {x.path} {x.name} {x.url or ''}\n{x.quote}" for x in shown)
    links = set(_URL.findall(known))
    text = _without_invented_links(reply.replace("\0", ""), links)
    words = set(re.findall(r"\w+", f"{known} {question}".lower()))
    held: list[str] = []
    numbers: dict[int, int] = {}

    def hold(match: re.Match[str]) -> str:  # In code, [1] is an index.
        held.append(match[0])
        return f"\0{len(held) - 1}\0"

    def valid(mark: re.Match[str]) -> list[int]:
        return [n for n in _numbers_in(mark[2], len(shown)) if 1 <= n <= len(shown)]

    def is_borne_out(sentence: str) -> bool:
        marks = [mark for mark in _MARK.finditer(sentence) if not _is_index(mark)]
        names = (_NAME.fullmatch(held[int(at)]) for at in _HELD.findall(sentence))
        parts = (
            part for name in names if name for part in re.findall(r"[^\W\d]\w+", name[1].lower())
        )
        return (not marks or any(map(valid, marks))) and words.issuperset(parts)

    def renumber(mark: re.Match[str]) -> str:
        if _is_index(mark):
            return mark[0]
        fresh = "".join(f"[{numbers.setdefault(n, len(numbers) + 1)}]" for n in valid(mark))
        return fresh and mark[1] + fresh

    lines, has_lost_claims = [], False
    for line in _CODE.sub(hold, text).split("\n"):
        sentences = _SENTENCE_END.split(line)
        kept = [each for each in sentences if is_borne_out(each)]
        has_lost_claims |= kept != sentences
        if kept == sentences or any(map(str.isalpha, "".join(kept))):
            lines.append(_MARK.sub(renumber, " ".join(kept)).rstrip())
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    text = _HELD.sub(lambda place: held[int(place[1])], text)
    text = _without_invented_links(text, links)  # Dropping a citation can join two halves of one.
    says_something = any(map(str.isalpha, text))
    return Checked(text, [shown[n - 1] for n in numbers if says_something], has_lost_claims)


def _is_index(mark: re.Match[str]) -> bool:
    """As in args[0], written without backticks."""
    return mark[0] == "[0]" and mark.string[: mark.start()][-1:].isalnum()


def _numbers_in(text: str, most: int) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        ends = [int(each) for each in re.findall(r"\d+", part)]
        numbers += range(ends[0], min(ends[-1], most) + 1)
    return list(dict.fromkeys(numbers))


def _without_invented_links(text: str, known: set[str]) -> str:
    def unlinked(link: re.Match[str]) -> str:
        label, target = link.groups()
        if not _URL.match(target) and "/" not in target:
            return link[0]  # Code, such as handlers[kind](event).
        if label.isdecimal():
            return f"[{label}]"
        return f"{label} {target}" if target in known else label

    def vetted(url: re.Match[str]) -> str:
        return url[0] if url[0] in known else "(link removed)"

    return _URL.sub(vetted, _LINK.sub(unlinked, text))
