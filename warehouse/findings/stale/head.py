"""What a repository's indexed commit surely does not have."""

import re
from collections.abc import Collection

from warehouse.findings.past import Past
from warehouse.graph.facts import CLASS_KINDS
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.roles import role_of

_PROSE = ("docs", "changelog")
_PLAIN_BASES = ("object", "ABC", "Generic", "Protocol")
_DYNAMIC = re.compile(r"__getattr|method_missing|__call\b|__get\b")


class Head:
    def __init__(self, snapshot: Snapshot, repo: str, past: Past, head: str) -> None:
        self._snapshot, self._past, self._head = snapshot, past, head
        self._scope = f"source = {literals([repo])}"

    def lacking(self, words: Collection[str]) -> set[str]:
        """Those that no file but a document holds, in any case, even in a comment."""
        if not words:
            return set()
        rows = self._snapshot.rows(
            rf"""select distinct word
                 from (select unnest(regexp_extract_all(lower(text), '[\w$]+')) as word
                       from stored_files
                       where {self._scope} and role not in ({literals(_PROSE)}))
                 where word in ({literals({each.lower() for each in words})})"""
        )
        held = {word for (word,) in rows}
        left = {each for each in words if each.lower() not in held}
        # The rest are few, and may be in a file that is not indexed.
        holders = self._past.files_with(self._head, left)
        return left - {word for path, word in holders if role_of(path, "") not in _PROSE}

    def paths(self) -> list[str]:
        return [each.path for each in self._past.tree(self._head).entries()]

    def self_contained(self, classes: Collection[str]) -> set[str]:
        """Those that still exist, and to which no library can have given a member."""
        if not classes:
            return set()
        rows = self._snapshot.rows(
            f"""select s.name from stored_symbols s
                left join (from stored_refs where kind = 'inherit' and target_path is null
                           and name not in ({literals(_PLAIN_BASES)})) r
                  on (r.source, r.path, r.owner) = (s.source, s.path, s.key)
                where s.{self._scope} and s.name in ({literals(classes)})
                  and s.kind in ({literals(CLASS_KINDS)})
                group by all having count(r.name) = 0"""
        )
        return {name for (name,) in rows}

    def classes_lacking(self, members: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """The file of each class that surely has no such member, and can inherit none."""
        if not members:
            return {}
        owners = literals({owner for owner, _ in members})
        rows = self._snapshot.rows(
            f"""select s.name, s.path, f.text, s.start_line, s.end_line
                from (from stored_symbols where {self._scope} and name in ({owners})
                      qualify count(*) over (partition by name) = 1) s
                join stored_files f using (source, path)
                anti join (from stored_refs where kind in ('inherit', 'decorator')) r
                  on (r.source, r.path, r.owner) = (s.source, s.path, s.key)
                where s.kind = 'class'"""
        )
        bodies = {
            name: (path, "\n".join(text.split("\n")[first - 1 : last]))
            for name, path, text, first, last in rows
        }
        elsewhere = self._snapshot.rows(
            f"""select regexp_extract(parent, '[^.]*$') as owner, name from stored_symbols
                where {self._scope} and owner in ({owners})"""
        )
        return {
            (owner, name): bodies[owner][0]
            for owner, name in set(members) - set(elsewhere)
            if owner in bodies
            and not _DYNAMIC.search(bodies[owner][1])
            and not re.search(rf"(?:self|this)\.{re.escape(name)}\b", bodies[owner][1])
            and not re.search(rf"^\s*{re.escape(name)}\b", bodies[owner][1], re.MULTILINE)
        }
