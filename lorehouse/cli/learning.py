"""Saving what was learned or decided."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Agent, Repo, choose_author, choose_place

if TYPE_CHECKING:
    from lorehouse.memory.learning import Learned

commands = typer.Typer(rich_help_panel="Memory")


class WrittenKind(StrEnum):
    """The other kinds are recorded by lorehouse itself."""

    decision = "decision"
    convention = "convention"
    gotcha = "gotcha"
    finding = "finding"


Text = Annotated[list[str], typer.Argument(help="The fact, in a sentence or two.")]
Sources = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="PATH:FIRST-LAST",
        help="The code that it rests on; also PATH, PATH#SYMBOL or SYMBOL. Repeatable.",
    ),
]
OfKind = Annotated[WrittenKind, typer.Option("--kind", help="What sort of fact it is.")]
Subject = Annotated[
    str | None, typer.Option(help="What it gives a value to, so that disagreement is noticed.")
]
Value = Annotated[str | None, typer.Option(help="The subject's value.")]
Confidence = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="How sure it is. Default: 1 for a person, 0.7 for an agent."),
]
Contradicts = Annotated[
    list[str] | None,
    typer.Option(metavar="ID", help="A fact that it denies. Both are withheld. Repeatable."),
]


@commands.command()
def learn(
    text: Text,
    sources: Sources = None,
    kind: OfKind = WrittenKind.finding,
    subject: Subject = None,
    value: Value = None,
    confidence: Confidence = None,
    contradicts: Contradicts = None,
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Save a finding, with the code that shows it. An agent's is only a suggestion."""
    from lorehouse.memory import learning

    learned = learning.learn(
        choose_place(repo),
        choose_author(agent),
        " ".join(text),
        sources or (),
        kind=kind.value,
        subject=subject,
        value=value,
        confidence=confidence,
        contradicts=contradicts or (),
    )
    _report(learned, as_json)


@commands.command()
def remember(
    text: Text,
    sources: Sources = None,
    kind: OfKind = WrittenKind.decision,
    subject: Subject = None,
    value: Value = None,
    confidence: Confidence = None,
    contradicts: Contradicts = None,
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Save a decision, about some code or the whole repository. An agent's is only a suggestion."""
    from lorehouse.memory import learning

    learned = learning.remember(
        choose_place(repo),
        choose_author(agent),
        " ".join(text),
        sources or (),
        kind=kind.value,
        subject=subject,
        value=value,
        confidence=confidence,
        contradicts=contradicts or (),
    )
    _report(learned, as_json)


def _report(learned: "Learned", as_json: bool) -> None:
    from lorehouse.memory.learning import learned_text

    if as_json:
        print_json(learned)
    else:
        say(learned_text(learned))
    print_notes(learned.notes)
