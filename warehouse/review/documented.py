"""Documents that speak of changed code, in the repository or outside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from warehouse.documents.mentions import documents_about
from warehouse.documents.spotting import Spotted, spot_mentions
from warehouse.findings.model import Evidence, Finding
from warehouse.findings.stale.records import is_knowing, is_record
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.graph import Symbol
from warehouse.review.change import Change, Touched
from warehouse.review.remarks import listed, remark, seen_at, shortened
from warehouse.store.snapshot import literals

_MOST_EVIDENCE = 5
_COMMENT = re.compile(r"\s*(?:#|//|/?\*)")


class _Said(NamedTuple):
    touched: Touched
    name: str
    evidence: Evidence


def documents_touched(change: Change) -> list[Finding]:
    """One finding for a symbol that is gone or has lost a parameter; else one for a document."""
    renamed = [Touched(old, None) for old, new in change.moved if old.name != new.name]
    subjects = {
        old: Touched(old, new)
        for old, new in (*change.edited, *renamed)
        if old and change.roles.get(old.path) == "source" and not old.is_test
        if new or not _lives_on(change, old)
    }
    by_symbol: dict[Symbol, list[Evidence]] = defaultdict(list)
    for symbol, mention in (*_inside(change, [*subjects]), *_outside(change, [*subjects])):
        by_symbol[symbol].append(mention)
    findings = []
    by_document: dict[tuple[str, str], list[_Said]] = defaultdict(list)
    for old, evidence in sorted(by_symbol.items(), key=lambda each: each[0].id):
        new = subjects[old].new
        if not new:
            findings.append(_outdated(change, subjects[old], old, evidence, "is gone"))
        elif old.kind in FUNCTION_KINDS and _parameters(old) - _parameters(new):
            findings.append(_outdated(change, subjects[old], old, evidence, "has a new signature"))
        else:
            for x in evidence:
                by_document[x.source, x.path].append(_Said(subjects[old], old.qualified_name, x))
    return findings + [_mentioned(change, said) for said in by_document.values()]


def _lives_on(change: Change, old: Symbol) -> bool:
    """It has moved and been edited, or its file still offers the name, as an alias would."""
    if any(new and not was and new.name == old.name for was, new in change.touched):
        return True
    code = (x for x in (change.files[old.path].new or "").split("\n") if not _COMMENT.match(x))
    return not old.parent and bool(re.search(rf"\b{re.escape(old.name)}\b", "\n".join(code)))


def _describes(spotted: Spotted) -> bool:
    """An import, an argument's name or a directive that pulls in a docstring says nothing."""
    idle = rf"^\W*(?:from \S+ )?import |^\.\. auto\w+::|^::: |\b{re.escape(spotted.name)}=[^=]"
    return not re.search(idle, spotted.quote)


def _parameters(function: Symbol) -> set[str]:
    return set(re.findall(r"[(,]\s*\**(\w+)", function.signature))


def _outside(change: Change, symbols: list[Symbol]) -> Iterator[tuple[Symbol, Evidence]]:
    snapshot = change.before.snapshot
    left = {each.id: each for each in symbols}
    # Each answer gives only one symbol for a document, but spares a query for most of them.
    while named := documents_about(snapshot, left.values(), or_their_files=False):
        for symbol in [left.pop(each) for each in sorted({x.target_id for x in named})]:
            for x in documents_about(snapshot, [symbol], or_their_files=False):
                kind = snapshot.manifests[x.source].kind
                if kind in ("docs", "drive") and not is_record(x.title):
                    says = f"{shortened(x.title, 60)}: {shortened(x.quote)}"
                    where = Evidence(
                        says=says, source=x.source, path=x.path, start_line=x.line, url=x.url
                    )
                    yield symbol, where


def _inside(change: Change, symbols: list[Symbol]) -> Iterator[tuple[Symbol, Evidence]]:
    """A document that the change edits has been thought of, unless it names what is gone."""
    if not (names := {each.name for each in symbols}):
        return
    namesakes: dict[str, list[Symbol]] = defaultdict(list)
    for each in change.before.symbols_named([change.repo], names):
        if (each.repo, each.path) not in change.before.test_files:
            namesakes[each.name].append(each)
    gone = {old for old, new in change.touched if not new}
    rows = change.after.snapshot.rows(
        f"""select path, text from stored_files
            where source = {literals([change.repo])} and role = 'docs'
            and list_bool_or([contains(text, name) for name in [{literals(names)}]])
            order by path"""
    )
    for path, text in (row for row in rows if not is_record(row[0])):
        seen, fresh = set(), change.new_lines(path) if path in change.files else None
        for spotted in spot_mentions(text):
            meant = [each for each in namesakes.get(spotted.name, ()) if _fits(spotted, each)]
            if len({(each.path, each.qualified_name) for each in meant}) != 1:
                continue
            symbol = next((each for each in meant if each in symbols), None)
            if not symbol or symbol in seen:
                continue
            if symbol in gone:
                is_doubtful = spotted.line not in (fresh or ())
            else:
                is_doubtful = fresh is None and _describes(spotted)
            if is_doubtful and not is_knowing(path, text, spotted.line, spotted.name):
                seen.add(symbol)
                quote = shortened(spotted.quote)
                yield symbol, seen_at(change.after, change.repo, path, spotted.line, quote)


def _fits(spotted: Spotted, symbol: Symbol) -> bool:
    """As the view `mentions` has it: a bare word must name something at the top of a file."""
    if spotted.form == "word":
        return not symbol.parent and symbol.kind != "variable"
    if spotted.form == "name":
        return symbol.kind != "field"
    places = (symbol.path.rpartition(".")[0], symbol.path.rpartition("/")[0])
    wholes = (re.sub("/|::", ".", f".{each}.{symbol.qualified_name}") for each in places)
    return spotted.form == "qualified" and any(x.endswith(f".{spotted.written}") for x in wholes)


def _outdated(
    change: Change, touched: Touched, old: Symbol, evidence: list[Evidence], fate: str
) -> Finding:
    count = "a document names" if len(evidence) == 1 else f"{len(evidence):,} documents name"
    return remark(
        change,
        "outdated-document",
        "low" if touched.new else "medium",
        f"{old.qualified_name} {fate}, and {count} it",
        at=change.spot_of(touched),
        identity=(old.path, old.key),
        evidence=evidence[:_MOST_EVIDENCE],
        do="Bring these documents up to date with the change.",
        symbol=touched.new or old,
    )


def _mentioned(change: Change, said: list[_Said]) -> Finding:
    """All of `said` is from one document."""
    first, document = said[0].touched, said[0].evidence
    return remark(
        change,
        "mentioned-in-document",
        "low",
        f"A document names code that changed: {listed([each.name for each in said])}",
        at=change.spot_of(first),
        identity=(document.source, document.path),
        evidence=[*dict.fromkeys(each.evidence for each in said)][:_MOST_EVIDENCE],
        do="Read what the document says of the changed code, and correct what no longer holds.",
        symbol=first.new,
    )
