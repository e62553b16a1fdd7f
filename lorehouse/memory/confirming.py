"""Says that facts and overviews hold for the code as it is now, and writes overviews."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from lorehouse.memory.evidence import anchors_for, judging, readings_of, with_excerpts
from lorehouse.memory.place import Place
from lorehouse.memory.storage import writing
from warehouse.errors import InputError
from warehouse.memory import prints
from warehouse.memory.anchoring import Anchorer
from warehouse.memory.checking import MOST_SOURCES, require_person
from warehouse.memory.conflicts import disagreement, rivals_of
from warehouse.memory.facts import Anchor, Author, Fact, Overview
from warehouse.memory.freshness import AnchorState, Judge, Judged, State
from warehouse.memory.notebook import Notebook
from warehouse.memory.overviews import (
    MOST_HOT_PATHS,
    judge_overview,
    longest,
    most_used,
    names_in,
)
from warehouse.store.snapshot import read

MOST_OVERVIEW_CHARACTERS = 20_000


class Confirmation(msgspec.Struct, frozen=True):
    id: str  # A fact's id, or a folder with a slash.
    was: State | None  # None for a new overview.
    evidence: list[str]  # Where it is anchored now.


class Confirmed(msgspec.Struct, frozen=True):
    repo: str
    facts: list[Confirmation]
    overviews: list[Confirmation]


def confirm(
    place: Place, author: Author, targets: Sequence[str], *, sources: Sequence[str] = ()
) -> Confirmed:
    """Each target is a fact's id or an overview's folder. If one is refused, none is confirmed."""
    if not targets:
        raise InputError("name a fact's id or a folder, or use --all-fresh")
    if sources and len(targets) > 1:
        raise InputError("new sources are for one fact or overview at a time")
    with _session(place, author, "Confirm notes") as session:
        for target in dict.fromkeys(targets):
            if overview := session.overview_of(target):
                session.confirm_overview(overview, sources)
            else:
                [judged] = session.judge.facts([session.fact_of(target)])
                session.confirm_fact(judged, sources)
        return session.save()


def confirm_all_fresh(place: Place, author: Author) -> Confirmed:
    """Writes down where fresh notes' code is now, so that they need not be followed again."""
    with _session(place, author, "Confirm the fresh notes") as session:
        live = [x for x in session.notebook.facts() if x.status != "rejected" and x.evidence]
        for judged in session.judge.facts(live):
            if judged.state == "fresh" and session.is_behind(judged.anchors):
                session.confirm_fact(judged, ())
        for overview in session.notebook.overviews():
            if judge_overview(session.judge, overview).state == "fresh":
                session.confirm_overview(overview, ())
        return session.save()


def write_overview(
    place: Place, author: Author, folder: str, text: str, *, hot_paths: Sequence[str] = ()
) -> Confirmed:
    """Without `hot_paths`, it keeps those that it had, or takes the graph's."""
    require_person(author, "write an overview")
    if not text.strip() or len(text) > MOST_OVERVIEW_CHARACTERS:
        raise InputError(f"an overview needs 1 to {MOST_OVERVIEW_CHARACTERS:,} characters of text")
    with _session(place, author, f"Write the overview of {folder}") as session:
        found = [x for x in readings_of(place, folder) if names_in(session.judge.code, x)]
        if not found:
            raise InputError(f"there is no folder {folder} in {place.repo}")
        known = next((x for x in session.notebook.overviews() if x.folder == found[0]), None)
        overview = replace(known, text=text) if known else Overview(folder=found[0], text=text)
        session.confirm_overview(overview, hot_paths, is_new=known is None)
        return session.save()


def confirmed_text(confirmed: Confirmed) -> str:
    named = [(each.id, each) for each in confirmed.facts]
    named += ((f"the overview of {each.id}", each) for each in confirmed.overviews)
    lines = []
    for name, each in named:
        was = f", which was {each.was}" if each.was not in (None, "fresh") else ""
        on = f": {', '.join(each.evidence)}" if each.evidence else "."
        lines.append(f"{'Confirmed' if each.was else 'Wrote'} {name}{was}{on}")
    return "\n".join(lines) or "Every fresh note is already up to date."


class _Session:
    """Nothing is written until `save`."""

    def __init__(self, place: Place, author: Author, notebook: Notebook, judge: Judge) -> None:
        self.place, self.author, self.notebook, self.judge = place, author, notebook, judge
        self._anchorer = Anchorer(judge.code)
        self._facts: dict[str, tuple[Fact, State]] = {}
        self._overviews: dict[str, tuple[Overview, State | None]] = {}

    def overview_of(self, target: str) -> Overview | None:
        by_folder = {each.folder: each for each in self.notebook.overviews()}
        return next((by_folder[x] for x in readings_of(self.place, target) if x in by_folder), None)

    def fact_of(self, target: str) -> Fact:
        try:
            return self.notebook.fact(target)
        except InputError:
            if any(names_in(self.judge.code, each) for each in readings_of(self.place, target)):
                hint = "write one with `lorehouse memory overview`"
                raise InputError(f"{target} has no overview: {hint}") from None
            raise

    def is_behind(self, states: Sequence[AnchorState]) -> bool:
        code = self.judge.code
        return any(
            code.blob(each.anchor.path) != each.anchor.blob or each.anchor.commit != code.commit
            for each in states
        )

    def confirm_fact(self, judged: Judged, sources: Sequence[str]) -> None:
        fact = judged.fact
        if fact.status == "rejected":
            raise InputError(f"{fact.id} was rejected: keep it first")
        if fact.status == "kept" and (sources or judged.state != "fresh"):
            what = "change the evidence of" if sources else "confirm the changed code of"
            require_person(self.author, f"{what} a kept fact")
        if not sources and judged.state == "invalid":
            raise InputError(f"{judged.reason}: give {fact.id} a new --source, or reject it")
        evidence = self._given(sources) or self._renewed(judged.anchors)
        renewed = replace(fact, evidence=evidence, verified_at=datetime.now(UTC))
        # Rivals are found by their anchors, so moving one must not end their disagreement.
        rivals = rivals_of(self.notebook, [fact]).get(fact.id, [])
        if parted := {each.id for each in rivals if not disagreement(renewed, each)}:
            renewed = replace(renewed, contradicts=tuple(sorted({*fact.contradicts, *parted})))
        self._facts[fact.id] = renewed, judged.state

    def confirm_overview(
        self, overview: Overview, sources: Sequence[str], *, is_new: bool = False
    ) -> None:
        judged, code = judge_overview(self.judge, overview), self.judge.code
        if judged.state == "invalid":
            raise InputError(f"{judged.reason}: move its overview.md, or delete it")
        if sources or judged.state != "fresh":
            require_person(self.author, "confirm a changed overview")
        states = judged.hot_paths or tuple(map(self.judge.anchor, overview.hot_paths))
        standing = [x for x in states if overview.hot_paths and x.state != "invalid"]
        hot_paths = self._given(sources) or self._renewed(standing) or self._hot(overview.folder)
        files = names_in(code, overview.folder)
        renewed = replace(overview, commit=code.commit, hot_paths=hot_paths, files=files)
        self._overviews[overview.folder] = renewed, None if is_new else judged.state

    def save(self) -> Confirmed:
        facts, overviews = self._facts.values(), self._overviews.values()
        anchors = [each for fact, _ in facts for each in fact.evidence]
        anchors += (each for overview, _ in overviews for each in overview.hot_paths)
        with_excerpts(self.place, self.notebook, self.judge.code, anchors)
        self.notebook.put(fact for fact, _ in facts)
        for overview, _ in overviews:
            self.notebook.put_overview(overview)
        return Confirmed(
            self.place.repo,
            [Confirmation(x.id, was, _labels(x.evidence)) for x, was in facts],
            [
                Confirmation(f"{x.folder or '.'}/", was, _labels(x.hot_paths))
                for x, was in overviews
            ],
        )

    def _given(self, sources: Sequence[str]) -> tuple[Anchor, ...]:
        if len(sources) > MOST_SOURCES:
            raise InputError(f"give at most {MOST_SOURCES} sources")
        return anchors_for(self.place, self.notebook, sources, code=self.judge.code)

    def _renewed(self, states: Sequence[AnchorState]) -> tuple[Anchor, ...]:
        found: list[Anchor] = []
        for each in states:
            file = self.judge.code.parsed(each.path)
            if file and file.problem and each.cause == "unknown" and _parsed_then(each.anchor):
                remedy = "mend it, or if the code is right, name it with --source"
                raise InputError(f"{each.path} does not parse ({file.problem}): {remedy}")
            found += self._anchorer.again(Anchor(each.path, each.symbol, each.lines))
        return tuple({(x.path, x.symbol, x.lines): x for x in found}.values())

    def _hot(self, folder: str) -> tuple[Anchor, ...]:
        repo, code = self.place.repo, self.judge.code
        ranked = read(self.place.workspace, [repo], lambda each: most_used(each, repo, folder))
        present = [(x, key) for x, key in ranked if (f := code.parsed(x)) and key in f.definitions]
        chosen = present[:MOST_HOT_PATHS] or longest(code, folder)
        return tuple(self._anchorer.symbol(path, key) for path, key in chosen)


@contextmanager
def _session(place: Place, author: Author, message: str) -> Iterator[_Session]:
    with writing(place, author, message) as notebook, judging(place, notebook) as judge:
        yield _Session(place, author, notebook, judge)


def _parsed_then(anchor: Anchor) -> bool:
    return prints.CODE in anchor.prints and prints.PARTIAL not in anchor.prints


def _labels(anchors: Sequence[Anchor]) -> list[str]:
    return [prints.label_of(each.path, each.symbol, each.lines) for each in anchors]
