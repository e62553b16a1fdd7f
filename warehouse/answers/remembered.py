"""Kept facts in an answer: those that answer the question lead, and those on its code follow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from warehouse.answers.answer import Answer, Citation
from warehouse.answers.passages import fenced, passage_answer
from warehouse.answers.quoting import quotable
from warehouse.graph.queries.edges import Node
from warehouse.memory.citing import document_path, link_of
from warehouse.memory.recall import Recall, Recalled
from warehouse.search.retrieval import Retrieval
from warehouse.search.words import stems
from warehouse.triage.fencing import defused, inline

_MOST_CHARACTERS = 1_000

# From a question, or "", and some code, to the kept facts that answer it or are on that code.
Remember = Callable[[str, Sequence[Node]], Recall]


class Remembered(NamedTuple):
    leading: list[Recalled]
    following: list[Recalled]
    notes: list[str]

    def citations(self) -> list[Citation]:
        return [_citation(each) for each in (*self.leading, *self.following)]


def remembered(remember: Remember, question: str, subject: str | None) -> Remembered:
    """`subject` is that of the answer without them."""
    by_words = remember(question, []) if question else Recall([], [], 0, [])
    by_code = remember("", [Node.of(subject)]) if subject else Recall([], [], 0, [])
    leading = {(each.repo, each.id) for each in by_words.facts}
    following = [each for each in by_code.facts if (each.repo, each.id) not in leading]
    notes = list(dict.fromkeys([*by_words.notes, *by_code.notes]))
    if count := len({*by_words.withheld, *by_code.withheld}):
        facts = "1 remembered fact is" if count == 1 else f"{count} remembered facts are"
        notes.append(f"{facts} withheld, until a person settles a disagreement")
    return Remembered(by_words.facts, following, notes)


def led_by_facts(facts: Sequence[Recalled], found: Retrieval) -> Answer:
    """Passages follow, unless they lack a word of the question that the facts have."""
    lead = _appended(Answer(False, "", [], found.notes, "passages"), facts)
    said = set(stems(" ".join(each.text for each in facts)))
    rest = passage_answer(found, first_number=len(facts) + 1)
    if rest.answered and not any(said >= {*x.word.stems} for x in found.terms if not x.spellings):
        text = f"{lead.answer}\n\n{rest.answer}"
        lead = replace(lead, answer=text, sources=[*lead.sources, *rest.sources])
    about = (f"{x.repo}:{place}" for x in facts for place in x.where if "#" in place)
    return replace(lead, subject=next(about, None))


def with_facts(answer: Answer, facts: Remembered) -> Answer:
    """Adds those that it does not cite. A model may have cited a stale one without saying so."""
    cited = {(each.source, each.path) for each in answer.sources if each.kind == "memory"}
    notes, others = [*answer.notes, *facts.notes], []
    for each in (*facts.leading, *facts.following):
        if (each.repo, document_path(each.id)) not in cited:
            others.append(each)
        elif each.state != "fresh" and answer.basis == "model":
            notes.append(f"the remembered {each.kind} {defused(each.id)} is stale: {_why(each)}")
    return replace(_appended(answer, others), notes=notes)


def _appended(answer: Answer, facts: Sequence[Recalled]) -> Answer:
    paragraphs, sources = [answer.answer] if answer.answer else [], [*answer.sources]
    for fact in facts:
        sources.append(cited := _citation(fact))
        about = f" on {inline(fact.where[0])}" if fact.where else ""
        stale = "" if fact.state == "fresh" else f", now stale ({inline(_why(fact))})"
        paragraphs.append(f"A remembered {fact.kind}{about}{stale} says [{len(sources)}]:")
        lines = (defused(line, _MOST_CHARACTERS) for line in cited.quote.split("\n"))
        paragraphs.append(fenced("\n".join(lines)))
    text = "\n\n".join(paragraphs)
    return replace(answer, answered=answer.answered or bool(facts), answer=text, sources=sources)


def _citation(fact: Recalled) -> Citation:
    quote = quotable(fact.text.split("\n"), _MOST_CHARACTERS)
    about = f" on {fact.where[0]}" if fact.where else ""
    stale = "" if fact.state == "fresh" else f" (stale: {_why(fact)})"
    return Citation(
        source=fact.repo,
        path=document_path(fact.id),
        start_line=1,
        end_line=1 + quote.count("\n"),
        name=defused(f"Remembered {fact.kind}{about}, by {fact.author}{stale}"),
        quote=quote,
        url=link_of(fact.origin),
        commit="",
        as_of=fact.as_of,
        kind="memory",
    )


def _why(fact: Recalled) -> str:
    return defused(fact.reason or "its code has changed", 160)
