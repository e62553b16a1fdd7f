"""What the history says was once defined. Diffs give leads cheaply, and a parse confirms one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from zlib import crc32

import msgspec

from warehouse.errors import DamagedError
from warehouse.findings.past import Edit, Past
from warehouse.findings.results import DETECTORS_VERSION, Outcome, ResultStore
from warehouse.findings.stale.records import DEFINERS
from warehouse.graph.extraction import extract
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.languages import LANGUAGES, language_of
from warehouse.repos.analysis import CPU_SECONDS_PER_FILE
from warehouse.repos.tree import TreeEntry
from warehouse.text.decoding import NotTextError, decode
from warehouse.text.roles import role_of
from warehouse.workers import map_isolated

_NAME = "removals"
_LEADS_PER_FILE = 2  # For each name. Its last use in a file may have outlived its definition.
_MOST_LEADS = 6
_LOOKS_DEFINED = re.compile(rf"\b(?:{DEFINERS}) +([\w$]+)|(?<![\w$])([\w$]+) *[(=<{{:]")
_ASIDE = re.compile(r"(^|/)(\w*tests|docs?|benchmarks?)/")
_SUFFIXES = [suffix for language in LANGUAGES for suffix in language.suffixes]


class Defined(msgspec.Struct, frozen=True, array_like=True):
    qualified_name: str
    kind: str


class Removal(msgspec.Struct, array_like=True):
    """One commit's edit of a file."""

    commit: str
    seconds: int
    path: str
    blob: str  # Before the edit.
    is_deletion: bool
    # What looked defined on the removed lines, and not on the added. Hashed, in case of a secret.
    names: list[int]
    defined: list[Defined] | None = None  # Those that were, once the blob has been parsed.


class Removals:
    """Kept between runs, so that each commit is read once."""

    def __init__(self, store: ResultStore, past: Past, head: str) -> None:
        self._store, self._past, self._head = store, past, head
        base, known = self._stored()
        new = map(_removal, past.edits(base, head, suffixes=_SUFFIXES)) if base != head else ()
        self.newest_first = list(_pruned((*filter(None, new), *known)))
        self._by_name: dict[int, list[Removal]] = defaultdict(list)
        for each in self.newest_first:
            for name in each.names:
                self._by_name[name].append(each)
        if base != head:
            self._save()

    def may_have(self, name: str) -> bool:
        return _hashed(name) in self._by_name

    def definitions(
        self, wanted: Iterable[tuple[str, str | None]]
    ) -> list[tuple[Removal, Defined]]:
        """Of each name, in the file given or in any. The newest first."""
        leads = {
            id(each): each
            for name, path in wanted
            for each in [x for x in self._by_name[_hashed(name)] if path in (None, x.path)][
                :_MOST_LEADS
            ]
        }
        if unread := [each for each in leads.values() if each.defined is None]:
            entries = [TreeEntry(each.path, "file", each.blob, 0) for each in unread]
            contents = self._past.tree(self._head).read(entries)
            jobs = ((x.path, content, x.names) for x, content in zip(unread, contents, strict=True))
            parsed = map_isolated(_defined, jobs, cpu_seconds=CPU_SECONDS_PER_FILE, fallback=_none)
            for each, defined in zip(unread, parsed, strict=True):
                each.defined = defined
            self._save()
        return [(x, each) for x in self.newest_first if id(x) in leads for each in x.defined or ()]

    def _stored(self) -> tuple[str | None, list[Removal]]:
        outcome = self._store.outcome(_NAME)
        if outcome and outcome.inputs.get("code") == str(DETECTORS_VERSION):
            base = outcome.inputs["commit"]
            if base == self._head or self._past.leads_to(base, self._head):
                with suppress(DamagedError):
                    return base, self._store.items(_NAME, Removal)
        return None, []

    def _save(self) -> None:
        inputs = {"code": str(DETECTORS_VERSION), "commit": self._head}
        self._store.save(_NAME, Outcome(inputs), self.newest_first)


def _removal(edit: Edit) -> Removal | None:
    if not edit.removed or role_of(edit.path, "") != "source" or _ASIDE.search(edit.path):
        return None
    before, after = (
        Counter(first or second for first, second in _LOOKS_DEFINED.findall(lines))
        for lines in (edit.removed, edit.added)
    )
    names = sorted(map(_hashed, before - after))
    return Removal(edit.commit, edit.seconds, edit.path, edit.old_blob, edit.is_deletion, names)


def _pruned(removals: Iterable[Removal]) -> Iterator[Removal]:
    seen: Counter[tuple[str, int]] = Counter()
    for each in removals:
        each.names = [name for name in each.names if seen[each.path, name] < _LEADS_PER_FILE]
        seen.update((each.path, name) for name in each.names)
        if each.names or each.is_deletion:
            yield each


def _defined(job: tuple[str, bytes, list[int]]) -> list[Defined]:
    path, content, names = job
    try:
        text, language = decode(content), language_of(path)
    except NotTextError:
        return []
    if not language or role_of(path, text) != "source":
        return []
    definitions, wanted = extract(language, text).definitions, set(names)
    functions = {each.key for each in definitions if each.kind in FUNCTION_KINDS}
    return [
        Defined(each.qualified_name, each.kind)
        for each in definitions
        if _hashed(each.name) in wanted
        and each.parent not in functions
        and "hidden" not in each.flags
    ]


def _hashed(name: str) -> int:
    return crc32(name.encode())


def _none(job: object) -> list[Defined]:
    return []
