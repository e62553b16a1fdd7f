"""A folder of notes, read through an index that follows edits by hand."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from warehouse.errors import InputError
from warehouse.memory import note_names
from warehouse.memory.entries import entry_of, read_entry
from warehouse.memory.facts import Fact, Overview, redacted
from warehouse.memory.folder import NoteFolder
from warehouse.memory.note_index import NoteIndex
from warehouse.memory.notes import Note, Problem, new_note, overview_note, read_note, write_note
from warehouse.memory.reconciling import rival_copy
from warehouse.text.redaction import redact

__all__ = ["Notebook", "Problem"]

_FACT = msgspec.json.Decoder(Fact)
_GIVEN = "(select value from json_each(?))"
# A crash while a fact moves leaves it in two notes. The one touched last counts.
_IS_NEWEST = """not exists (select 1 from facts other where other.id = facts.id
    and (other.touched, other.note) > (facts.touched, facts.note))"""
_MOST_WORDS = 64
_COMMON = 500  # A word in more facts than this says little by itself.


class Notebook:
    """Only `facts` and `overviews` take time in proportion to the whole.

    It looks for edits by hand when first asked, so open one for each operation.
    """

    def __init__(self, folder: NoteFolder, index_file: Path) -> None:
        self.folder = folder
        self.index = NoteIndex(folder, index_file)

    def facts(self) -> list[Fact]:
        """All of them, whatever their status."""
        return self._where("true")

    def fact(self, id_or_prefix: str) -> Fact:
        """Raises InputError unless exactly one matches."""
        start = _encodable(id_or_prefix)
        found = self.with_ids([start]) or self._where("id > ? and id < ?", start, f"{start}\x7f")
        if not found or not start:
            raise InputError(f"no fact has the id {id_or_prefix!r}")
        if len(found) > 1:
            raise InputError(f"{len(found)} facts have ids that begin {start!r}: give more of it")
        return found[0]

    def with_ids(self, ids: Collection[str]) -> list[Fact]:
        return self._where(f"id in {_GIVEN}", _listed(ids))

    def about(self, paths: Collection[str]) -> list[Fact]:
        """Those with evidence in any of `paths`. "" stands for having none."""
        rows = f"select row from anchors where path in {_GIVEN}"
        return self._where(f"row in ({rows})", _listed(paths))

    def on_symbols(self, symbols: Collection[tuple[str, str]]) -> list[Fact]:
        """Those anchored to any of these paths and keys."""
        rows = """select row from json_each(?) given cross join anchors
            on anchors.path = json_extract(given.value, '$[0]')
            and symbol = json_extract(given.value, '$[1]')"""
        return self._where(f"row in ({rows})", _listed(symbols))

    def matching(self, text: str, limit: int) -> list[tuple[Fact, float]]:
        """By the words of their text, subject and anchors, best first, without rejected ones."""
        from warehouse.search.words import stems

        words = [f'"{word}"' for word in dict.fromkeys(stems(_encodable(text)))][:_MOST_WORDS]
        if not words or limit <= 0:
            return []
        candidates, values = self._candidates(words, limit)
        query = f"""select body, score from (
                select rowid as row, -bm25(words, 1.0, 0.5) as score from words
                where words match ? and {candidates} order by score desc limit ?
            ) cross join facts using (row) where {_IS_NEWEST} order by score desc, id"""
        rows = self.index.rows(query, " OR ".join(words), *values, limit)
        return [(_FACT.decode(body), score) for body, score in rows]

    def contradicting(self, ids: Collection[str]) -> list[Fact]:
        """Those that name any of `ids` in `contradicts`."""
        rows = f"select row from contradictions where target in {_GIVEN}"
        return self._where(f"row in ({rows})", _listed(ids))

    def anchored_paths(self) -> list[str]:
        rows = self.index.rows("select distinct path from anchors where path > '' order by path")
        return [path for (path,) in rows]

    def overviews(self) -> list[Overview]:
        rows = self.index.rows(
            "select overview from notes where overview is not null order by name"
        )
        found = (msgspec.json.decode(body, type=Overview) for (body,) in rows)
        return [replace(each, text=redact(each.text)[0]) for each in found]

    def problems(self, *, harmless: bool = False) -> Sequence[Problem]:
        """What could not be read as written. `harmless` adds CRLF and byte-order marks."""
        [(row,)] = self.index.rows("select problems from state")
        found = msgspec.json.decode(row, type=list[Problem])
        return [each for each in found if harmless or not each.harmless]

    def version(self) -> str:
        """Changes whenever a note does."""
        return str(self.index.rows("select version from state")[0][0])

    def excerpt(self, fingerprint: str) -> str | None:
        """Code that was kept because no commit held it."""
        content = self.folder.read(note_names.excerpt_name(fingerprint))
        return None if content is None else content.decode(errors="replace")

    # These are for use under `lorehouse.memory.storage.writing` alone.

    def put(self, facts: Iterable[Fact]) -> None:
        """Add, or replace by id. A fact lives in the note of its first anchor's path."""
        entries = {fact.id: entry_of(_storable(fact)) for fact in facts}
        homes: dict[str, Note] = {}
        notes: dict[str, Note] = {}
        for entry in entries.values():
            if damage := read_entry(entry.lines, "").damage:
                raise InputError(f"cannot store this fact: {damage[0]}")
            path = _path_of(entry.fact)
            if path not in homes:
                homes[path] = self._note_on(path, notes)
        for key, name, text in self._copies(entries):
            note = notes[name] = notes.get(name) or self._open(name, "")
            entry, old = entries[key], note.entries.get(key)
            if old and redacted(old.fact).text not in (text, entry.fact.text):
                note.put(entry_of(rival_copy(old.fact)))  # Copied by hand, and then reworded.
            if note is not homes[_path_of(entry.fact)]:
                note.put(entry)  # Sets aside what could not be read.
                note.drop([key])
        for entry in entries.values():
            homes[_path_of(entry.fact)].put(entry)
        self._save(notes.values(), entries)

    def drop(self, ids: Collection[str]) -> None:
        notes = [self._open(name, "") for name in {name for _, name, _ in self._copies(ids)}]
        for note in notes:
            note.drop(ids)
        self._save(notes)

    def put_overview(self, overview: Overview) -> None:
        for anchor in overview.hot_paths:
            note_names.check_path(anchor.path)
        old = self._note_on(overview.folder, {}, of_folder=True)
        text = redact(_encodable(overview.text))[0]
        note = overview_note(old.name, replace(overview, text=text))
        note.other_header = old.other_header
        self._save([note])

    def keep_excerpt(self, fingerprint: str, text: str) -> None:
        content = redact(_encodable(text))[0].encode()
        self.folder.change({note_names.excerpt_name(fingerprint): content})

    def _candidates(self, words: list[str], limit: int) -> tuple[str, list[str]]:
        """Scoring is the dear part, so only some of the facts with no rare word are scored."""
        rows = "select rowid from words where words match ?"
        beyond = f"{rows} limit 1 offset {_COMMON}"
        common = [word for word in words if self.index.rows(beyond, word)]
        if not common:
            return "true", []
        some = f"select * from ({rows} order by rowid desc limit {max(limit, _COMMON // 2)})"
        rare = " OR ".join(word for word in words if word not in common) or '""'
        values = [rare, " AND ".join(common), " OR ".join(common)]
        return f"+rowid in ({rows} union {some} union {some})", values

    def _where(self, condition: str, *values: str) -> list[Fact]:
        query = f"select body from facts where {condition} and {_IS_NEWEST} order by note, row"
        return [_FACT.decode(body) for (body,) in self.index.rows(query, *values)]

    def _copies(self, ids: Collection[str]) -> list[tuple[str, str, str]]:
        """Each id with each note that holds it, and the text that readers are given for it."""
        texts = {fact.id: fact.text for fact in self.with_ids(ids)}
        rows = self.index.rows(f"select id, note from facts where id in {_GIVEN}", _listed(texts))
        return [(key, name, texts[key]) for key, name in rows]

    def _note_on(self, path: str, opened: dict[str, Note], *, of_folder: bool = False) -> Note:
        name_of = note_names.overview_name if of_folder else note_names.note_name
        name, apart = name_of(path), name_of(path, apart=True)
        key = note_names.folded(name)
        query = "select name from notes where folded in (?, ?)"
        taken = {each for (each,) in self.index.rows(query, key, note_names.folded(apart))}
        taken |= {each for each in opened if each.lower() == name.lower()}
        if taken and name not in taken:
            name = apart
        return opened.setdefault(name, opened.get(name) or self._open(name, path))

    def _open(self, name: str, source: str) -> Note:
        content = self.folder.read(name)
        if content is None:
            return new_note(name, source)
        note = read_note(name, content)
        if source:
            note.header["source"] = source
        return note

    def _save(self, notes: Collection[Note], moving: Collection[str] = ()) -> None:
        after = {note.name: None if note.is_empty else write_note(note) for note in notes}
        before = {name: self.folder.read(name) for name in after}
        try:
            self._add_arrivals(notes, before, moving)
            self.folder.change({name: new for name, new in after.items() if new != before[name]})
        finally:
            self.index.expire()

    def _add_arrivals(
        self, notes: Collection[Note], before: dict[str, bytes | None], ids: Collection[str]
    ) -> None:
        """A fact that moves is written to its new note before it leaves the old one."""
        by_name = {note.name: note for note in notes}
        copies = self._copies(ids)
        leaving = {key for key, name, _ in copies if key not in by_name[name].entries}
        for note in notes:
            if arrivals := [each for key, each in note.entries.items() if key in leaving]:
                both = self._open(note.name, note.source)
                for entry in arrivals:
                    both.put(entry)
                content = before[note.name] = write_note(both)
                self.folder.change({note.name: content})


def _path_of(fact: Fact) -> str:
    return fact.evidence[0].path if fact.evidence else ""


def _storable(fact: Fact) -> Fact:
    for anchor in fact.evidence:
        note_names.check_path(anchor.path)
    fields = msgspec.structs.asdict(fact)
    texts = {name: _encodable(each) for name, each in fields.items() if isinstance(each, str)}
    if not (text := texts.pop("text").strip()):
        raise InputError("a fact needs some text")
    return redacted(replace(fact, text=text, **texts))


def _encodable(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _listed(values: Iterable[object]) -> str:
    return json.dumps(list(values))
