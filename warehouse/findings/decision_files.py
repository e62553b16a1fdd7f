"""Decisions as Markdown among the notes. Each has a file of its own, so merges cannot clash."""

import json
from datetime import UTC

import msgspec

from warehouse.errors import InputError
from warehouse.findings.decisions import Decision
from warehouse.memory.folder import NoteFolder
from warehouse.memory.front_matter import FENCE, split_front_matter
from warehouse.memory.note_names import FINDINGS
from warehouse.text.redaction import redact

_SUFFIX = ".markdown"  # An older lorehouse would read a file that ends in `.md` as a note.
_LAST_YEAR = 9000  # So that the day on which it fades is still in the calendar.


def read_decisions(notes: NoteFolder) -> tuple[list[Decision], list[str]]:
    """With what is wrong with each file that could not be read."""
    folder, problems = _inside(notes), []
    found: dict[str, Decision] = {}
    for name in sorted(each for each in folder.listing() if each.endswith(_SUFFIX)):
        try:
            decision = _parsed((folder.read(name) or b"").decode("utf-8-sig"))
        except (ValueError, OverflowError, InputError) as error:
            problem = " ".join(str(error).split())
            problems.append(f"{FINDINGS}/{name} is not a decision, and is left out: {problem}")
            continue
        # A merge keeps both copies of what two machines each recorded from one origin.
        if decision.id not in found or decision.at < found[decision.id].at:
            found[decision.id] = decision
    return list(found.values()), problems


def write_decision(notes: NoteFolder, decision: Decision) -> None:
    fields = msgspec.to_builtins(decision)
    reason = fields.pop("reason")
    # A JSON string without control characters is also one of TOML.
    header = (f"{key} = {json.dumps(x, ensure_ascii=False)}\n" for key, x in fields.items() if x)
    text = "".join([FENCE, *header, FENCE, f"\n{reason}\n" * bool(reason)])
    _inside(notes).change({decision.id + _SUFFIX: text.encode()})


def _inside(notes: NoteFolder) -> NoteFolder:
    return NoteFolder(notes.root, f"{notes.inside}/{FINDINGS}".lstrip("/"))


def _parsed(text: str) -> Decision:
    header, body = split_front_matter(text)
    found = msgspec.convert({**header, "reason": redact(body.strip())[0]}, Decision)
    if found.verdict != "undo" and (found.verdict == "suppress") == bool(found.finding):
        raise ValueError("`suppress` is for a rule, and other verdicts need a `finding`")
    if found.at.year > _LAST_YEAR:
        raise ValueError("`at` is too far ahead")
    at = found.at.astimezone(UTC) if found.at.tzinfo else found.at.replace(tzinfo=UTC)
    return msgspec.structs.replace(found, at=at)
