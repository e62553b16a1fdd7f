"""Tells a document that describes today's code from one that records the past."""

import re

from warehouse.search.headings import headings_of
from warehouse.text.roles import role_of

DEFINERS = (
    "class|const|def|enum|fn|fun|func|function|interface|let|model|module|struct|trait|type|var"
)

_MOST_PARAGRAPHS = 20
_MOST_PARAGRAPH_LINES = 8  # Each way.
_RECORD = re.compile(
    r"(?<![a-z])(change ?logs?|changes|release (notes?|history)|releases|what'?s ?new|news|history"
    r"|upgrad(e|es|ing)|migrat(e|ing)|migration (guide|notes|from|to)|porting|breaking"
    r"|deprecat\w+|removed|adrs?|decisions?|rfcs?|proposals?|post ?mortems?|incidents?"
    r"|retro(spective)?s?|minutes|meetings?|blogs?|posts|archived?s?|legacy"
    r"|versioned docs|spelling|word ?lists?)(?![a-z])"
    r"|(?<![a-z])migration( md| rst|$)|(^|/)v?\d+\.(\d+|x)\b|\b20\d\d[ /][01]\d[ /][0-3]\d\b"
    r"|\b[a-z]{1,3}p ?\d{3,4}\b|(^|/)0\d{3} "  # A numbered proposal or decision.
)
_PAST = re.compile(
    r"\b(removed|deleted|dropped|deprecat\w+|renamed|moved|replace[ds]|superseded|retired|obsolete"
    r"|formerly|previously|originally|historically|no longer|used to be|(we|it|this) used to"
    r"|legacy|old(er)?|gone|was (called|named)|(prior to|before|until) (version |v)?\d"
    r"|in favou?r of|version(changed|removed)|(earlier|previous) (versions?|releases?))",
    re.IGNORECASE,
)


def is_record(path_or_title: str) -> bool:
    """A changelog, an upgrade guide, a decision or the like, which is right to name old code."""
    words = re.sub(r"[-_]|\.(?=[a-z]{2})", " ", path_or_title.lower())
    return role_of(path_or_title, "") == "changelog" or bool(_RECORD.search(words))


def is_knowing(path: str, text: str, line: int, name: str) -> bool:
    """Whether the document tells of `name` as past, or has it as a name in its own example."""
    word = re.escape(name)
    if re.search(rf"\b(?:{DEFINERS}|as) +{word}\b|^[\s>.]*{word} *=[^=]", _code_in(text), re.M):
        return True
    lines = text.split("\n")
    naming = [n for n, each in enumerate(lines) if re.search(rf"\b{word}\b", each)]
    paragraphs = (_paragraph(lines, n) for n in [line - 1, *naming[:_MOST_PARAGRAPHS]])
    if any(_PAST.search(each.replace(name, "")) for each in paragraphs):
        return True
    level = None
    for heading in reversed([x for x in headings_of(path, lines) if x.line <= line]):
        if level is None or heading.level < level:
            level = heading.level
            if is_record(heading.title):
                return True
    return False


def is_imported_from_elsewhere(text: str, name: str, old_path: str) -> bool:
    """Whether the document takes `name` from some other package than the one that had it."""
    word = re.escape(name)
    imports = (
        rf"\bfrom +(\w+)[\w.]* +import\b.*\b{word}\b",
        rf"\b{word}\b.*(?:\bfrom +|\brequire\()['\"]@?(\w+)",
    )
    own = set(re.findall(r"\w+", old_path))
    return any(package not in own for each in imports for package in re.findall(each, text))


def _code_in(text: str) -> str:
    """In prose, "the function old_total" defines nothing."""
    blocks = re.findall(r"^ *(?:```|~~~)(?s:.*?)^ *(?:```|~~~)|^(?: {3}|\t|>>>).*", text, re.M)
    return "\n".join(blocks)


def _paragraph(lines: list[str], at: int) -> str:
    """With the one before, if that leads into it."""
    first = last = at
    while first > max(0, at - _MOST_PARAGRAPH_LINES) and (
        lines[first - 1].strip() or lines[max(0, first - 2)].rstrip().endswith(":")
    ):
        first -= 1
    while last < min(len(lines) - 1, at + _MOST_PARAGRAPH_LINES) and lines[last + 1].strip():
        last += 1
    return " ".join(" ".join(lines[first : last + 1]).split())
