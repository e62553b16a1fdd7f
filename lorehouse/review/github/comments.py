"""The Markdown that we post. Nothing that others wrote can act in it."""

import re
from collections.abc import Sequence

from connectors.github.drafts import MOST_BODY_CHARACTERS
from lorehouse.review.github.marks import InlineMark, Seen, marked
from lorehouse.verifying.text import in_brief, shares
from warehouse.findings.model import Evidence, Finding
from warehouse.review.results import Review
from warehouse.text.redaction import redact
from warehouse.text.wording import counted, printable
from warehouse.triage.fencing import defused, inline, link

MOST_MARK_BYTES = 18_000
_MOST_LISTED = 40
_MOST_EVIDENCE = 5
_MOST_ASIDES = 10
_ROOM = MOST_BODY_CHARACTERS - MOST_MARK_BYTES * 4 // 3
_CODE = re.compile(r"`([^`]+)`")
_ACTIVE = re.compile(
    r"[\\`*_~\[\]<>&#|$@!]|:(?=\S)|(?<=www)\.|(?<=\bGH)-|^[-+=]|(?<=\d)[.)](?= |$)", re.I
)
_FINDERS = {"graph": "", "pattern": " · by pattern", "model": " · **by a language model**"}
_HELP = (
    "<sub>With write access, answer `@lorehouse wrong ID`, `@lorehouse good ID` or "
    "`@lorehouse suppress RULE`.</sub>"
)


def prose(text: str, most: int = 300) -> str:
    """One line in which only `code` is formatted, and nothing links or mentions."""
    text = printable(redact(text)[0])
    pieces = _CODE.split(" ".join(text[:most].split()) + "…" * (len(text) > most))
    return "".join(
        inline(piece, most) if at % 2 else _escaped(piece) for at, piece in enumerate(pieces)
    )


def summary_text(review: Review, order: Sequence[int], reasons: Sequence[str]) -> str:
    """Leaves room for the mark."""
    findings, left_out, notes = review.findings, len(review.left_out), review.notes
    found = counted(len(findings), "finding") if findings else "No findings"
    aside = f" The team's decisions leave out {left_out} more." * bool(left_out)
    opening = f"### lorehouse review\n\n{found} at {inline((review.head or '')[:7])}.{aside}"
    if failed := ", ".join(inline(each.check) for each in review.failures):
        opening += f"\n\n**Incomplete:** {failed} could not run. The log says why."
    closing = []
    if review.verdicts:
        said = [f"`{x.name}` {x.verdict}: {line}" for x, line in in_brief(review.verdicts)]
        closing += [f"**Behaviour of the changed functions:** {shares(review.verdicts)}"]
        closing += [_bullets(said)]
    if order:
        numbers = " → ".join(f"#{number}" for number in order)
        closing += [f"**Suggested merge order:** {numbers}", _bullets(reasons)]
    if notes:
        closing += ["**Notes**", _bullets(notes)]
    closing += [_HELP] * bool(findings)
    listed, room = [], _ROOM - sum(len(each) for each in (opening, *closing))
    for finding in findings[:_MOST_LISTED]:
        item = "- " + "\n  ".join(_lines(finding, with_place=True))
        if (room := room - len(item) - 1) < 0:
            break
        listed.append(item)
    if more := len(findings) - len(listed):
        listed.append(f"- And {more:,} more, which `lorehouse review` lists.")
    return "\n\n".join(filter(None, (opening, "\n".join(listed), *closing)))


def inline_body(finding: Finding) -> str:
    text = "\n".join(_lines(finding, with_place=False))
    hint = "<sub>Reply `@lorehouse wrong` or `@lorehouse good`.</sub>"
    return marked(InlineMark(Seen.of(finding)), f"{text}\n\n{hint}")


def _lines(finding: Finding, *, with_place: bool) -> list[str]:
    place = f"{_place(finding, finding.repo)} · " * with_place
    labels = f"{place}{inline(finding.rule)} · {inline(finding.id)}{_FINDERS[finding.by]}"
    lines = [f"**{finding.priority.capitalize()}:** {prose(finding.title)}<br>{labels}"]
    for each in finding.evidence[:_MOST_EVIDENCE]:
        lines.append(f"- {_place(each, finding.repo)}: {prose(each.says)}")
    if more := len(finding.evidence[_MOST_EVIDENCE:]):
        lines.append(f"- And {more:,} more.")
    return lines


def _place(found: Finding | Evidence, home: str) -> str:
    source = found.repo if isinstance(found, Finding) else found.source
    parts = (source * (source != home or not found.path), found.path, found.start_line)
    url = found.url if len(found.url or "") < 1_000 else None
    return link(inline(":".join(str(each) for each in parts if each), 200), url)


def _bullets(lines: Sequence[str]) -> str:
    more = [f"- And {len(lines) - _MOST_ASIDES:,} more."] * (len(lines) > _MOST_ASIDES)
    return "\n".join([*(f"- {prose(each)}" for each in lines[:_MOST_ASIDES]), *more])


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", defused(text, len(text))) + " " * text.endswith(" ")
