"""Ranks all that could help with a task. `fitting` then cuts it to a budget."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warehouse.context import code, conventions, frameworks
from warehouse.context.focus import Spot, spots_of
from warehouse.context.items import Item, Offer, Section
from warehouse.context.reading import Reading
from warehouse.documents.mentions import documents_about
from warehouse.graph.facts import CLASS_KINDS
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.memory.facts import HISTORY
from warehouse.memory.recall import Recalled, fact_text
from warehouse.rules.kinds import RULES_FILE, Rule
from warehouse.search.excerpts import excerpt_of
from warehouse.search.retrieval import Passage, Retrieval

_SECTIONS: dict[str, Section] = {"test": "tests", "docs": "documents", "changelog": "documents"}
_MOST: dict[Section, int] = {"code": 16, "tests": 3, "documents": 4}
_LEAST_WORTH = 0.25
_MOST_QUOTED_LINES = 30
_FADING = 0.95


class Gathered(NamedTuple):
    offers: list[Offer]
    core: list[Symbol]
    paths: list[str]  # Those that are likely to be edited.
    notes: list[str]


def gather(
    graph: Graph,
    repo: str,
    task: str,
    found: Retrieval,
    *,
    paths: Sequence[str] = (),
    symbols: Sequence[str] = (),
    rules: Sequence[Rule] = (),
) -> Gathered:
    """`found` is what search has for the task's words."""
    graph.edges.prepare()
    reading, notes = Reading(graph, repo, found.terms), [*graph.notes, *found.notes]
    spots = spots_of(reading, task, found.passages, paths, symbols, notes)
    in_code = [x for x in spots if _section(reading, x) == "code" and x.path != RULES_FILE]
    if not spots:
        notes.append("no code matches the task's words: name a path or a symbol")
    core = code.core_of(in_code)
    edited = list(dict.fromkeys([*filter(None, paths), *(each.path for each in core)]))
    guides = conventions.guides_for(reading, edited)
    routes = frameworks.routes_near(reading, core, edited)
    shown = {each.symbol.node for each in in_code[: _MOST["code"]] if each.symbol}
    offers = [
        *_spot_offers(reading, [x for x in spots if x.path not in (*guides, RULES_FILE)]),
        *_outlines(reading, core, paths),
        *code.neighbour_offers(reading, core, shown),
        *code.offers_of_tests(reading, code.tests_of(reading, core)),
        *frameworks.route_offers(reading, routes),
        *frameworks.model_offers(reading, core),
        *conventions.rule_offers(reading, rules, core, edited, routes),
        *conventions.guide_offers(reading, guides, edited),
        *conventions.counted_offers(reading, core, edited, routes),
        *_document_offers(reading, found.passages, list(core)),
    ]
    return Gathered(offers, list(core), edited, list(dict.fromkeys(notes)))


def memory_offers(facts: Sequence[Recalled]) -> Iterator[Offer]:
    """What was learned about this very code comes before the code itself."""
    for n, fact in enumerate(facts):
        item = Item(
            section="conventions" if fact.kind == "convention" else "memories",
            source=fact.repo,
            path=fact.where[0] if fact.where else "",
            title=fact.id,
            text=fact_text(fact),
            form="memory",
            url=fact.origin,
            state=fact.state,
        )
        is_near = fact.distance is not None and fact.distance <= 1 and fact.kind not in HISTORY
        yield Offer(item, (4 if is_near and n < 3 else 0.95) * _FADING**n, item)


def _section(reading: Reading, spot: Spot) -> Section:
    return "code" if spot.worth > 1 else _SECTIONS.get(reading.roles[spot.path], "code")


def _spot_offers(reading: Reading, spots: Sequence[Spot]) -> Iterator[Offer]:
    for section, most in _MOST.items():
        chosen = [x for x in spots if _section(reading, x) == section and x.worth >= _LEAST_WORTH]
        for n, spot in enumerate(x for n, x in enumerate(chosen) if n < most or x.worth > 1):
            if section == "documents":
                yield from _quote_offers(reading, spot, 0.7 * spot.worth**0.5 * 0.8**n)
            elif section == "tests":
                yield from code.spot_offers(
                    reading, section, spot, spot.worth**0.5 * 0.8 ** (n + 1)
                )
            else:
                yield from code.spot_offers(reading, section, spot, spot.worth * _FADING**n)


def _quote_offers(reading: Reading, spot: Spot, worth: float) -> Iterator[Offer]:
    whole = reading.passage("documents", *spot[:4])
    if part := excerpt_of(whole.text, spot.first, reading.terms, lines=10, characters=600):
        yield Offer(spot[:2], worth, reading.passage("documents", spot.path, *part[:2], spot.name))
    if spot.last - spot.first < _MOST_QUOTED_LINES:
        yield Offer(spot[:2], worth * 0.4, whole)


def _outlines(reading: Reading, core: code.Core, paths: Sequence[str]) -> Iterator[Offer]:
    for path in paths:
        yield from code.outline_offer(reading, path, "", 1)
    for symbol, worth in core.items():
        if symbol.kind in CLASS_KINDS:
            yield from code.outline_offer(reading, symbol.path, symbol.key, 0.7 * worth)


def _document_offers(
    reading: Reading, passages: Sequence[Passage], core: Sequence[Symbol]
) -> Iterator[Offer]:
    """From outside the repository: those that name the core, and those with the task's words."""
    snapshot, most = reading.graph.snapshot, _MOST["documents"]
    mentions = [
        each
        for each in documents_about(snapshot, core)
        if snapshot.manifests[each.source].kind != "memory"
    ]
    for n, each in enumerate(mentions[:most]):
        item = Item(
            section="documents", source=each.source, path=each.path, start_line=each.line,
            end_line=each.line, title=each.title, text=each.quote, form="quote", url=each.url,
        )  # fmt: skip
        yield Offer((each.source, each.path), 0.75 * 0.85**n, item)
    outside = [each for each in passages if each.ranked.file.source != reading.repo]
    for n, passage in enumerate(outside[:most]):
        hit = passage.ranked
        part = excerpt_of(hit.text, hit.chunk.start_line, reading.terms, lines=8, characters=700)
        if part and (worth := hit.score / (passages[0].ranked.score or 1)) >= _LEAST_WORTH:
            item = Item(
                section="documents", source=hit.file.source, path=hit.file.path,
                start_line=part.start_line, end_line=part.end_line, text=part.text, form="quote",
                title=passage.origin.title or hit.chunk.name, url=passage.origin.url(*part[:2]),
            )  # fmt: skip
            yield Offer(hit.file[:2], 0.8 * worth**0.5 * 0.85**n, item)
