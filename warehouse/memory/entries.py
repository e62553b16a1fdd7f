"""One fact as a Markdown list item.

    - **kept gotcha:** Prices are in cents.
      <!-- fact 3fa9c1d2e4b5
      author: ada
      -->

The status comes first, so that no damage further on can make a suggestion look typed by hand.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, UTC, datetime
from typing import Any, get_args

import msgspec

from warehouse.errors import InputError
from warehouse.memory.facts import Anchor, Fact, Kind
from warehouse.memory.note_names import check_path, digest

BY_HAND = "unknown"  # The author of a fact that names none.
UNDATED = datetime.fromtimestamp(0, UTC)

BULLET = re.compile(r" {0,3}[-*+]\s+(?=\S)")
LEAD = re.compile(
    r"(?i)\s*(?:[-*+]\s+)?\*\*(kept|suggested|rejected)(?:\s(\w+))?(?::\*\*|\*\*:)\s?"
)
# What begins the metadata, even with its first line mangled or gone.
METADATA = re.compile(r"\s*(?:<!?-*\s*fact\b|(?:author|authority|created_at): )")

_ID = re.compile(r"[A-Za-z0-9](?:[\w.:-]*\w)?", re.ASCII)
_OPENER = re.compile(rf"<!--\s*fact(?:\s+({_ID.pattern}))?\s*(?:-->)?", re.ASCII)
_TYPES = {
    field.name: field.type
    for field in msgspec.structs.fields(Fact)
    if field.name not in ("id", "text", "kind", "status")
}
_REQUIRED = ("author", "authority", "confidence", "created_at")
_LAST_LINE = 2**31 - 1
_INVISIBLE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff"
_LEAD_STAR = r"\*(?=\*(?i:kept|suggested|rejected))"
_NEEDS_ENTITY = re.compile(rf"[{_INVISIBLE}]|&(?=#\d+;)|<(?=!--)|(?<=--)>|\s\Z|{_LEAD_STAR}")
_NEEDS_BACKSLASH = re.compile(r"^(\s*)(?=[-*+]\s|\\[-*+\\])")
_PLAIN = re.compile(r"\w(?:[\w .,:/@+=#?&%()-]*[\w/)])?")


@dataclass(frozen=True, slots=True)
class Entry:
    fact: Fact
    lines: tuple[str, ...]  # As written, so that a rewrite leaves other facts as they are.
    damage: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # Lines of metadata that `fact` does not hold.


def entry_of(fact: Fact) -> Entry:
    if not _ID.fullmatch(fact.id):
        raise InputError(f"{fact.id!r} cannot be a fact's id")
    first, *rest = map(_escaped, fact.text.split("\n"))
    lines = [*rest, f"<!-- fact {fact.id}"]
    for key, value in msgspec.to_builtins(fact).items():
        if key in _TYPES:
            values = value if key == "evidence" else [value]
            lines += [f"{key}: {write_value(each)}" for each in values]
    indented = (f"  {line}" if line else "" for line in (*lines, "-->"))
    return Entry(fact, (f"- **{fact.status} {fact.kind}:** {first}", *indented))


def read_entry(lines: Sequence[str], source: str, commit: str | None = None) -> Entry:
    """Never fails: what cannot be read is named in `damage`, and leaves the fact unapproved."""
    end = next((n for n, line in enumerate(lines) if n and METADATA.match(line)), len(lines))
    lead = LEAD.match(lines[0])
    marker = lead or BULLET.match(lines[0])
    first = lines[0][marker.end() if marker else 0 :]
    rest = (re.sub(r"^(  ?|\t)", "", line) for line in lines[1:end])
    text = "\n".join(_unescaped(line.rstrip()) for line in (first, *rest)).strip()

    fields, damage, unread = _read_metadata(lines[end:])
    status, kind = (lead[1].lower(), (lead[2] or "decision").lower()) if lead else ("kept", None)
    has_metadata = end < len(lines) or any(re.search(r"<!--\s*fact\b", each) for each in lines)
    if has_metadata and not lead:
        damage.append("it does not begin with its status and kind, as in `- **kept gotcha:**`")
    elif kind and kind not in get_args(Kind):
        damage.append(f"{kind!r} is not a kind of fact")
    if damage and status == "kept":
        status = "suggested"
    defaults = {
        "id": digest(f"{source}\0{' '.join(text.split())}", 12),
        "kind": kind if kind in get_args(Kind) else "decision",
        "author": BY_HAND,
        "authority": "person" if status == "kept" else "agent",
        "confidence": 1.0 if status == "kept" else 0.5,
        "created_at": UNDATED,
        "evidence": (Anchor(source, commit=commit),) if source else (),
    }
    fact = Fact(**{**defaults, **fields, "text": text, "status": status})
    return Entry(fact, tuple(lines), tuple(damage), tuple(unread))


def write_value(value: object) -> str:
    """Plain words stay as they are. All else is JSON that cannot end a line or a comment."""
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    encoded = msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
    return re.sub(f"[<>{_INVISIBLE}]", lambda found: f"\\u{ord(found[0]):04x}", encoded)


def read_value(text: str, expected: Any) -> Any:
    """Raises ValueError."""
    try:
        value = msgspec.json.decode(text) if text.startswith(('"', "[", "{")) else text
        return msgspec.convert(value, expected, strict=expected is not float)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _read_metadata(lines: Sequence[str]) -> tuple[dict[str, Any], list[str], list[str]]:
    fields: dict[str, Any] = {}
    damage, unread = [], []
    stripped = [line.strip() for line in lines if line.strip()]
    if not stripped:
        return fields, [], []
    if not (opener := _OPENER.fullmatch(stripped[0])):
        damage.append("its metadata does not begin with `<!-- fact ID`")
    elif opener[1]:
        fields["id"] = opener[1]
    if not stripped[-1].endswith("-->"):
        damage.append("its metadata does not end with `-->`")
    for line in filter(None, (each.removesuffix("-->") for each in stripped[bool(opener) :])):
        key, _, value = map(str.strip, line.partition(":"))
        try:
            fields[key] = _read_field(key, value, fields)
        except ValueError as error:
            damage.append(f"cannot read {key[:40]!r}: {error}")
            unread.append(line)
    if "id" in fields and not damage and (absent := [k for k in _REQUIRED if k not in fields]):
        damage.append(f"its metadata lacks {', '.join(absent)}")
    return fields, damage, unread


def _read_field(key: str, text: str, known: dict[str, Any]) -> object:
    if key == "evidence":
        anchor = read_value(text, Anchor)
        try:
            check_path(anchor.path)
        except InputError as error:
            raise ValueError(str(error)) from None
        if not all(0 <= line <= _LAST_LINE for line in anchor.lines or ()):
            raise ValueError("its `lines` are not numbers of lines")
        return (*known.get(key, ()), anchor)
    if key not in _TYPES or key in known:
        raise ValueError("it is given twice" if key in _TYPES else "no such field")
    value = read_value(text, _TYPES[key])
    if key == "confidence" and not 0 <= value <= 1:
        raise ValueError("expected a number from 0 to 1")
    if isinstance(value, datetime) and not MINYEAR < value.year < MAXYEAR:
        raise ValueError("the year is out of range")  # Another time zone could not show it.
    is_naive = isinstance(value, datetime) and value.tzinfo is None
    return value.replace(tzinfo=UTC) if is_naive else value


def _escaped(line: str) -> str:
    line = _NEEDS_ENTITY.sub(_entity, line)
    if METADATA.match(line):
        line = re.sub("[<:]", _entity, line, count=1)
    return _NEEDS_BACKSLASH.sub(r"\1\\", line)


def _entity(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"


def _unescaped(line: str) -> str:
    line = re.sub(r"^(\s*)\\(?=[-*+\\])", r"\1", line)
    return re.sub(r"&#(\d{1,5});", _character, line)


def _character(found: re.Match[str]) -> str:
    code = int(found[1])
    return found[0] if 0xD800 <= code <= 0xDFFF else chr(code)
