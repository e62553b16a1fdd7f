"""One Markdown file: a header, then prose and facts in any order."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from warehouse.formats import require_format
from warehouse.memory.entries import (
    BULLET,
    LEAD,
    METADATA,
    Entry,
    entry_of,
    read_entry,
    read_value,
    write_value,
)
from warehouse.memory.facts import Anchor, Fact, Overview
from warehouse.memory.note_names import is_overview, source_of
from warehouse.memory.reconciling import last_touched, reconcile
from warehouse.text.decoding import NotTextError, decode

FORMAT_VERSION = 1

_HEADER_TYPES: dict[str, Any] = {
    "format": str,
    "source": str,
    "verified": str,
    "hot_paths": tuple[Anchor, ...],
    "files": tuple[str, ...],
}
_HEADER_LINE = re.compile(r"([\w-]+):(?:\s+(.*))?")
_MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: .*)?")
_FENCE = re.compile(r" {0,3}(```|~~~)")
_NEW_BLOCK = re.compile(r"#|```|~~~|>|<|\||---|===|\d+[.)] ")

_Lines = list[tuple[int, str]]  # With their numbers in the file.


@dataclass(frozen=True, slots=True)
class Problem:
    note: str
    line: int
    message: str
    harmless: bool = False  # All was read as meant, and the next rewrite tidies it.


@dataclass(slots=True)
class Note:
    name: str
    header: dict[str, Any] = field(default_factory=dict)
    other_header: list[str] = field(default_factory=list)  # Lines that are not ours, or broken.
    blocks: list[Entry | str] = field(default_factory=list)  # A string is a paragraph of prose.
    problems: list[Problem] = field(default_factory=list)

    @property
    def source(self) -> str:
        return source_of(self.name, self.header.get("source"))

    @property
    def entries(self) -> dict[str, Entry]:
        return {each.fact.id: each for each in self.blocks if isinstance(each, Entry)}

    @property
    def prose(self) -> list[str]:
        return [each for each in self.blocks if isinstance(each, str)]

    @property
    def is_empty(self) -> bool:
        is_bare = not self.other_header and not is_overview(self.name)
        return is_bare and all(block == _title(self.source) for block in self.blocks)

    def overview(self) -> Overview:
        return Overview(
            folder=self.source,
            text="\n\n".join(self.prose),
            commit=self.header.get("verified"),
            hot_paths=self.header.get("hot_paths", ()),
            files=self.header.get("files", ()),
        )

    def put(self, entry: Entry) -> None:
        old = self.entries.get(entry.fact.id)
        if old is None:
            self.blocks.append(entry)
        elif old != entry:
            at = self.blocks.index(old)
            self.blocks[at : at + 1] = [entry, *_set_aside(old, entry)]

    def drop(self, ids: Collection[str]) -> None:
        self.blocks = [b for b in self.blocks if isinstance(b, str) or b.fact.id not in ids]

    def complain(self, line: int, message: str, *, harmless: bool = False) -> None:
        self.problems.append(Problem(self.name, line, message, harmless))


def new_note(name: str, source: str) -> Note:
    return Note(name, {"source": source}, blocks=[] if is_overview(name) else [_title(source)])


def overview_note(name: str, overview: Overview) -> Note:
    note = new_note(name, overview.folder)
    note.header.update(verified=overview.commit, hot_paths=overview.hot_paths, files=overview.files)
    # Indented, a line of the text cannot be taken for a conflict marker.
    lines = re.split(r"\r\n?|\n", overview.text.strip())
    note.blocks = ["\n".join(f" {each}" if _opens_conflict(each) else each for each in lines)]
    return note


def read_note(name: str, content: bytes) -> Note:
    """Refuses a newer format. Any other trouble is in `problems`, and loses nothing."""
    try:
        text, is_text = decode(content), True
    except NotTextError:
        text, is_text = content.decode("utf-8-sig", "replace"), False
    lines = list(enumerate(re.split(r"(?<!\r)\r*\n|\r", text), 1))
    if conflict := next((number for number, line in lines if _opens_conflict(line)), None):
        note, other = (_read_lines(name, side) for side in _sides(lines))
        _absorb(note, other)
        note.complain(conflict, "it has merge-conflict markers; both sides were read")
    else:
        note = _read_lines(name, lines)
    if not is_text:
        note.complain(1, "it is not text, or only in part")
    elif content.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):
        note.complain(1, "it begins with a byte-order mark", harmless=True)
    if b"\r" in content:
        note.complain(1, "its lines end with CRLF", harmless=True)
    return note


def write_note(note: Note) -> bytes:
    header = {**note.header, "format": str(FORMAT_VERSION), "source": note.source}
    facts = [each.fact for each in note.entries.values()]
    if verified := [fact for fact in facts if fact.evidence and fact.evidence[0].commit]:
        newest = max(verified, key=lambda fact: (fact.verified_at or fact.created_at, fact.id))
        header["verified"] = newest.evidence[0].commit
    ours = [f"{key}: {write_value(header[key])}" for key in _HEADER_TYPES if header.get(key)]
    blocks = (_written(each, header.get("verified")) for each in note.blocks)
    text = "\n\n".join(["\n".join(["---", *ours, *note.other_header, "---"]), *blocks])
    return f"{text}\n".encode()


def entries_for(facts: list[Fact], *known: Entry | None) -> list[Entry]:
    """Reuses the lines of any fact that is already written."""
    written = [each for each in known if each]
    return [next((e for e in written if e.fact == fact), None) or entry_of(fact) for fact in facts]


def _written(block: Entry | str, verified: str | None) -> str:
    if isinstance(block, str):
        return block
    # A fact typed by hand rests on the header's commit, and must not follow it to a newer one.
    commit = block.fact.evidence[0].commit if block.fact.evidence else None
    is_anchored = any(line.lstrip().startswith("evidence:") for line in block.lines)
    is_safe = is_anchored or block.damage or commit in (None, verified)
    return "\n".join((block if is_safe else entry_of(block.fact)).lines)


def _title(source: str) -> str:
    shown = "".join(each if each.isprintable() and each != "`" else "?" for each in source)
    return f"# `{shown}`" if source else "# Decisions"


def _set_aside(old: Entry, new: Entry) -> list[str]:
    lost = [line.replace("-->", "-- >") for line in old.unread if line not in new.unread]
    return ["\n".join(f"<!-- unread: {line} -->" for line in lost)] if lost else []


def _opens_conflict(line: str) -> bool:
    return line.startswith(("<<<<<<<", ">>>>>>>")) and bool(_MARKER.fullmatch(line))


def _sides(lines: _Lines) -> tuple[_Lines, _Lines]:
    """Git cuts through the middle of facts, so each version is put together before it is read."""
    ours, theirs, within = [], [], ">"
    for number, line in lines:
        if _opens_conflict(line) or (within != ">" and _MARKER.fullmatch(line)):
            within = line[0]
            continue
        if within in "<>":
            ours.append((number, line))
        if within in "=>":
            theirs.append((number, line))
    return ours, theirs


def _absorb(note: Note, other: Note) -> None:
    for block in other.blocks:
        if isinstance(block, Entry):
            _add(note, block)
        elif block not in note.blocks:
            note.blocks.append(block)
    note.header = other.header | note.header
    note.other_header += [each for each in other.other_header if each not in note.other_header]
    note.problems += [each for each in other.problems if each not in note.problems]


def _add(note: Note, entry: Entry) -> None:
    known = note.entries.get(entry.fact.id)
    facts = reconcile(None, known.fact if known else None, entry.fact)
    for each in entries_for(sorted(facts, key=last_touched), known, entry):
        note.put(each)


def _read_lines(name: str, lines: _Lines) -> Note:
    note = Note(name)
    body = _read_header(note, lines)
    if is_overview(name):
        text = "\n".join(line for _, line in body).strip("\n")
        note.blocks += text.split("\n\n") if text else []
        return note
    seen, source = set(), note.source
    for number, block, is_fact in _blocks(body):
        openers = [at for at, line in enumerate(block) if re.match(r"\s*<!--\s*fact\b", line)]
        if not is_fact and not any(openers):  # Any text above metadata was once a fact.
            note.blocks.append("\n".join(block))
            if openers:
                note.complain(number, "this metadata follows no fact")
            continue
        entry = read_entry(block, source, note.header.get("verified"))
        for damage in entry.damage:
            note.complain(number, f"fact {entry.fact.id} is damaged: {damage}")
        if entry.fact.id in seen:
            note.complain(number, f"fact {entry.fact.id} is here twice")
            _add(note, entry)
        else:
            note.blocks.append(entry)
            seen.add(entry.fact.id)
    return note


def _read_header(note: Note, lines: _Lines) -> _Lines:
    """Returns the lines after it. A note typed by hand needs none."""
    lines = lines[next((n for n, (_, line) in enumerate(lines) if line.strip()), len(lines)) :]
    texts = [line.rstrip() for _, line in lines]
    opened = texts[:1] == ["---"]
    if not opened and not any(re.match(r"format: *\d+$", line) for line in texts[:2]):
        return lines
    at, in_list = int(opened), False
    while at < len(texts) and texts[at] != "---":
        line = texts[at]
        is_item = bool(BULLET.match(line))
        is_gap = not line and not _HEADER_LINE.fullmatch("".join(texts[at + 1 : at + 2]))
        if is_gap or line.startswith("# ") or LEAD.match(line) or (is_item and not in_list):
            break
        in_list = is_item or line.endswith(":")
        _read_header_line(note, lines[at][0], line)
        at += 1
    closed = texts[at : at + 1] == ["---"]
    if not (opened and closed):
        note.complain(lines[0][0], "its header must stand between two lines of `---`")
    return lines[at + closed :]


def _read_header_line(note: Note, number: int, line: str) -> None:
    found = _HEADER_LINE.fullmatch(line)
    if found and found[1] in _HEADER_TYPES:
        try:
            value = read_value(found[2] or "", _HEADER_TYPES[found[1]])
            if found[1] == "format":
                require_format(f"the note {note.name}", int(value), FORMAT_VERSION)
            note.header[found[1]] = value
            return
        except ValueError:
            found = None
    if not line:
        return
    note.other_header.append(line)
    if not found and not line.startswith((" ", "- ", "#")):
        note.complain(number, "cannot read this line of the header")


def _blocks(lines: _Lines) -> Iterator[tuple[int, list[str], bool]]:
    """Each paragraph or fact, with the number of its first line."""
    texts = [line for _, line in lines]
    at, unclosed = 0, dict[str, int]()
    while at < len(texts):
        if not texts[at].strip():
            at += 1
            continue
        is_fact = _begins_fact(texts[at])
        end = _end_of_fact(texts, at) if is_fact else _end_of_prose(texts, at, unclosed)
        yield lines[at][0], texts[at:end], is_fact
        at = end


def _begins_fact(line: str) -> bool:
    is_rule = not line.strip("-* \t")
    return bool(LEAD.match(line) or (BULLET.match(line) and not is_rule))


def _end_of_fact(texts: list[str], start: int) -> int:
    end, in_metadata = _start_of_metadata(texts, start) or start + 1, False
    depth = len(texts[start]) - len(texts[start].lstrip())
    for at in range(end, len(texts)):
        line = texts[at]
        if not line.strip():
            continue
        is_inside = line.startswith((" " * (depth + 2), "\t"))
        if LEAD.match(line) or (not is_inside and _begins_fact(line)):
            break
        if METADATA.match(line):
            in_metadata = True
        elif not is_inside and (at > end or (_NEW_BLOCK.match(line) and not in_metadata)):
            break
        end = at + 1
        if in_metadata and line.rstrip().endswith("-->"):
            break
    return end


def _start_of_metadata(texts: list[str], start: int) -> int | None:
    """All above it is the fact's text, even if an editor has taken the indentation away."""
    for at in range(start + 1, len(texts)):
        if _begins_fact(texts[at]):
            break
        if texts[at].lstrip().startswith("<!-- fact"):
            return at if LEAD.match(texts[start]) else None
    return None


def _end_of_prose(texts: list[str], at: int, unclosed: dict[str, int]) -> int:
    while at < len(texts) and texts[at].strip() and not _begins_fact(texts[at]):
        at = _end_of_quoted(texts, at, unclosed)
    return at


def _end_of_quoted(texts: list[str], start: int, unclosed: dict[str, int]) -> int:
    """A list in a code block or comment holds no facts. One left open hides none.

    `unclosed` remembers how far each closer has been sought, so that no line is searched twice.
    """
    if fence := _FENCE.match(texts[start]):
        closer = fence[1]
    elif texts[start].startswith("<!--") and "-->" not in texts[start]:
        closer = "-->"
    else:
        return start + 1
    for at in range(max(start + 1, unclosed.get(closer, 0)), len(texts)):
        unclosed[closer] = at
        if LEAD.match(texts[at]):
            break
        if closer in texts[at]:
            return at + 1
    return start + 1
