"""Stores a repository's facts as rows, and the kept ones as documents for search."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from warehouse.documents.store import Document, cleaned, replace_documents
from warehouse.memory.citing import document_path, link_of
from warehouse.memory.facts import Fact
from warehouse.store.draft import Draft
from warehouse.store.schema import stored_seconds
from warehouse.store.tables import TABLES

Row = tuple[Any, ...]


def replace_memories(
    draft: Draft, repo: str, facts: Sequence[Fact], withheld: Collection[str]
) -> int:
    """`facts` are all that there are. Returns how many differ from what was stored."""
    facts = [each for each in facts if each.status != "rejected"]
    rows = {x.id: [_row(repo, x, x.id in withheld)] for x in facts}
    anchors = {
        fact.id: [
            (fact.id, repo, x.path, x.symbol, *(x.lines or (None, None)), x.commit)
            for x in fact.evidence
        ]
        for fact in facts
        if fact.evidence
    }
    changed = _replace(draft, "memories", rows) | _replace(draft, "memory_anchors", anchors)
    # A merged pull request is a document already, in its own source.
    kept = (x for x in facts if x.status == "kept" and not x.is_history and x.id not in withheld)
    documents = [_document(each) for each in kept]
    gone = {path for (path,) in draft.rows("files", ["path"])} - {x.path for x in documents}
    # A mention would quote the fact elsewhere, even once it has been rejected.
    replace_documents(draft, documents, gone, with_mentions=False)
    return len(changed)


def _replace(draft: Draft, table: str, wanted: dict[str, list[Row]]) -> set[str]:
    stored = defaultdict(set)
    for row in draft.rows(table, list(TABLES[table].column_types())[:-1]):
        stored[row[0]].add(row)
    changed = {key for key in {*stored, *wanted} if stored[key] != set(wanted.get(key, ()))}
    if changed:
        draft.replace(table, changed, [row for key in changed for row in wanted.get(key, ())])
    return changed


def _row(repo: str, fact: Fact, is_withheld: bool) -> Row:
    claim = (each and cleaned(each) for each in (fact.subject, fact.value))
    return (
        *(fact.id, repo, cleaned(fact.text), fact.kind, fact.status, is_withheld),
        *(fact.author, fact.authority, fact.confidence, *claim, fact.reviewer, fact.origin),
        *map(stored_seconds, (fact.created_at, fact.verified_at)),
    )


def _document(fact: Fact) -> Document:
    about = ", ".join(dict.fromkeys(each.symbol or each.path for each in fact.evidence))
    title = f"Remembered {fact.kind}" + f" on {about}" * bool(about)
    changed_at = fact.reviewed_at or fact.created_at
    return Document(document_path(fact.id), title, fact.text, link_of(fact.origin), changed_at)
