"""Finds the mentions of code that the history holds and the head does not."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import msgspec
from pathspec import GitIgnoreSpec

from warehouse.documents.spotting import spot_mentions
from warehouse.findings.past import Past
from warehouse.findings.results import ResultStore
from warehouse.findings.stale.head import Head
from warehouse.findings.stale.records import is_imported_from_elsewhere, is_knowing, is_record
from warehouse.findings.stale.removals import Defined, Removal, Removals
from warehouse.graph.facts import CLASS_KINDS
from warehouse.store.snapshot import Snapshot, literals

_COMPOUND = re.compile(r"[^_]_+[^_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}")  # Such a name is no English.


class StaleMention(msgspec.Struct, frozen=True):
    """It holds none of the document's text, which must leave the disk with the document."""

    source: str
    document: str
    line: int
    name: str  # Qualified, or the path of a file.
    kind: str
    path: str  # Where it was.
    commit: str  # That removed it.
    seconds: int


class _Mention(NamedTuple):
    source: str
    document: str
    line: int
    written: str
    form: str

    def readings(self) -> Iterator[tuple[list[str], str]]:
        """Each name with the scopes before it, since `Cart.total` is stale if `Cart` is gone."""
        parts = self.written.split(".") if self.form != "path" else []
        return ((parts[:n], name) for n, name in enumerate(parts))


def stale_mentions(snapshot: Snapshot, repo: str, past: Past) -> list[StaleMention]:
    """`snapshot` holds the repository, and the sources of documents that may be about it."""
    head = snapshot.manifests[repo].commit
    if not head or not (mentions := _mentions(snapshot, repo)):
        return []
    removals = Removals(ResultStore(snapshot.workspace, repo), past, head)
    code = Head(snapshot, repo, past, head)
    found: dict[tuple[str, str, str], StaleMention] = {}
    for each in (*_gone_symbols(mentions, removals, code), *_gone_files(mentions, removals, code)):
        key = (each.source, each.document, each.name)
        found[key] = min(found.get(key, each), each, key=lambda x: x.line)
    texts = texts_of(snapshot, found.values())
    return [x for key, x in sorted(found.items()) if not _is_excused(x, texts[key[:2]], repo)]


def _is_excused(mention: StaleMention, text: str, repo: str) -> bool:
    name = mention.name if mention.kind == "file" else mention.name.rpartition(".")[2]
    path = mention.document if mention.source == repo else "document.md"  # As it is stored.
    is_foreign = is_imported_from_elsewhere(text, name, f"{repo}/{mention.path}")
    return is_foreign or is_knowing(path, text, mention.line, name)


def texts_of(snapshot: Snapshot, mentions: Collection[StaleMention]) -> dict[tuple[str, str], str]:
    if not mentions:
        return {}
    sources, paths = {each.source for each in mentions}, {each.document for each in mentions}
    rows = snapshot.rows(
        f"""select source, path, text from stored_files
            where source in ({literals(sources)}) and path in ({literals(paths)})"""
    )
    return {(source, path): text for source, path, text in rows}


def _mentions(snapshot: Snapshot, repo: str) -> list[_Mention]:
    ignored = GitIgnoreSpec.from_lines(snapshot.workspace.settings().findings.ignore_documents)
    own = snapshot.rows(
        "select path, text from stored_files where source = ? and role = 'docs'", [repo]
    )
    found = [
        _Mention(repo, path, each.line, each.written, each.form)
        for path, text in own
        if not is_record(path) and not ignored.match_file(path)
        for each in spot_mentions(text)
    ]
    current = {
        (source, path)
        for source, path, title in snapshot.rows("select source, path, title from stored_documents")
        if not is_record(path) and not is_record(title) and not ignored.match_file(path)
    }
    rows = snapshot.rows("select source, path, line, written, form from stored_mentions")
    return found + [_Mention(*row) for row in rows if row[:2] in current]


def _gone_symbols(
    mentions: list[_Mention], removals: Removals, code: Head
) -> Iterator[StaleMention]:
    readings = [
        (each, scopes, name)
        for each in mentions
        for scopes, name in each.readings()
        if removals.may_have(name) and not name.startswith("__")
    ]
    absent = code.lacking({name for *_, name in readings})
    homes = code.classes_lacking(
        {(scopes[-1], name) for _, scopes, name in readings if scopes and name not in absent}
    )
    wanted = [*((name, None) for name in absent), *((x[1], path) for x, path in homes.items())]
    was: dict[str, list[tuple[Removal, Defined]]] = {}
    for removal, old in removals.definitions(wanted):
        was.setdefault(old.qualified_name.rpartition(".")[2], []).append((removal, old))
    owners = code.self_contained({_owner(old) for olds in was.values() for _, old in olds} - {""})
    told = set()
    for mention, scopes, name in readings:
        for removal, old in was.get(name, ()) if mention not in told else ():
            owner = _owner(old)
            if name not in absent:
                is_meant = scopes[-1:] == [owner] and homes.get((owner, name)) == removal.path
            else:  # Code that leaves a repository often lives on in a library.
                is_meant = (not owner or owner in owners) and _is_meant(
                    scopes, name, removal.path, old
                )
            if is_meant:
                told.add(mention)
                yield _stale(mention, removal, old)
                break


def _is_meant(scopes: list[str], name: str, path: str, old: Defined) -> bool:
    """Whether the document means that definition, and not a namesake in some other code."""
    if not scopes:
        if _owner(old) and old.kind != "method":
            return False  # A field's name is often an argument's or a setting's too.
        return bool(_COMPOUND.search(name)) or (old.kind in CLASS_KINDS and name[0].isupper())
    place = f"{path.rpartition('.')[0]}/{old.qualified_name}"
    # A package may export it from further up, and an instance is often named for its class.
    around = iter(map(_folded, re.split(r"[/.]", place)[:-1]))
    return all(_folded(scope) in around for scope in scopes)


def _owner(old: Defined) -> str:
    return "".join(old.qualified_name.split(".")[-2:-1])


def _folded(name: str) -> str:
    return name.replace("_", "").lower()


def _gone_files(mentions: list[_Mention], removals: Removals, code: Head) -> Iterator[StaleMention]:
    deleted: dict[str, Removal] = {}
    for each in removals.newest_first:
        for ending in _endings(each.path) if each.is_deletion else ():
            deleted.setdefault(ending, each)
    # Every project has an app.py, and a tutorial means the reader's.
    named = [
        each
        for each in mentions
        if each.form == "path" and each.written in deleted
        if "/" in each.written or _COMPOUND.search(each.written)
    ]
    if not named:
        return
    present = {ending for path in code.paths() for ending in _endings(path)}
    for mention in named:
        if mention.written not in present:
            removal = deleted[mention.written]
            yield _stale(mention, removal, Defined(mention.written, "file"))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[n:]) for n in range(len(parts))]


def _stale(mention: _Mention, removal: Removal, old: Defined) -> StaleMention:
    return StaleMention(
        source=mention.source,
        document=mention.document,
        line=mention.line,
        name=old.qualified_name,
        kind=old.kind,
        path=removal.path,
        commit=removal.commit,
        seconds=removal.seconds,
    )
