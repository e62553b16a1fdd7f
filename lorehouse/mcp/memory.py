"""Tools that read and add to memory. None can keep, edit or reject a fact."""

from typing import Annotated, Literal

from msgspec import Meta

from lorehouse.mcp.agent import Agent
from lorehouse.mcp.tool import (
    MOST_CHARACTERS,
    Arguments,
    Budget,
    Name,
    Paths,
    Reply,
    Repo,
    Symbols,
    about,
)

_SPELLINGS = "The code that shows it, as PATH#SYMBOL or PATH:FIRST-LAST. A finding needs some."


class Recalling(Arguments):
    question: Annotated[str, Meta(max_length=MOST_CHARACTERS)] = ""
    paths: Paths = ()
    symbols: Symbols = ()
    budget: Budget = 1500
    repo: Repo = ""


def recall(agent: Agent, given: Recalling) -> Reply:
    """Call this before editing. Returns the team's decisions, conventions and gotchas about that
    code and its neighbours, nearest first. A stale fact's code has changed since it was checked."""
    from lorehouse.memory import recalling
    from warehouse.memory.recall import recall_text

    found = recalling.recall(
        agent.places(given.repo),
        given.question,
        paths=given.paths,
        symbols=given.symbols,
        budget=given.budget,
        visible=agent.visible,
    )
    return Reply(recall_text(found), found.notes)


class Remembering(Arguments):
    text: Annotated[str, about("One fact and its reason, clear by itself.", MOST_CHARACTERS)]
    kind: Literal["finding", "decision", "convention", "gotcha"] = "finding"
    evidence: Annotated[tuple[Name, ...], about(_SPELLINGS, 100)] = ()
    subject: Annotated[str, about('With `value`, what facts can differ on, as "retries".')] = ""
    value: Name = ""
    contradicts: Annotated[tuple[Name, ...], about("Ids of facts that this disputes.", 20)] = ()
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.7
    repo: Repo = ""


def remember(agent: Agent, given: Remembering) -> Reply:
    """Save a correction, decision or finding that the next agent would otherwise miss; not what
    the code plainly says. It is a suggestion until a person keeps it, and goes stale when its
    evidence changes."""
    from lorehouse.memory import learning

    learned = learning.remember(
        agent.place(given.repo, to_write=True),
        agent.author,
        given.text,
        [agent.from_root(source) for source in given.evidence],
        kind=given.kind,
        subject=given.subject or None,
        value=given.value or None,
        confidence=given.confidence,
        contradicts=given.contradicts,
    )
    return Reply(learning.learned_text(learned), learned.notes)
