"""Tools that look things up. Each imports its operation when it runs, for a quick start."""

from textwrap import dedent
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from warehouse.status import SourceStatus

Sources = Annotated[tuple[Name, ...], about("Default: those about your checkout, or all.", 100)]

_MOST_QUOTED_LINES = 6


class Repositories(Arguments):
    repo: Annotated[str, about("Summarise this one.")] = ""


def repositories(agent: Agent, given: Repositories) -> Reply:
    """List the repositories and other sources, and how fresh each is. With `repo`, give an
    overview of it: its layout, entry points, main symbols and conventions."""
    if given.repo:
        from lorehouse.context import summarise_repository
        from warehouse.context.text import summary_text

        summary = summarise_repository(agent.place(given.repo), visible=agent.visible)
        return Reply(summary_text(summary))
    from warehouse.status import status

    here = agent.here()
    lines = [
        _source_line(each) + "  (your checkout)" * bool(here and here.source == each.name)
        for each in status(agent.workspace, agent.sources()).sources
    ]
    unknown = "this checkout is not a source: add it with `lorehouse add repo .`"
    return Reply("\n".join(lines), [unknown] if here and not here.source else [])


class Search(Arguments):
    text: Annotated[str, about("Words, an identifier or a pasted message.", MOST_CHARACTERS)]
    sources: Sources = ()
    limit: Annotated[int, Meta(ge=1, le=200)] = 8


def search(agent: Agent, given: Search) -> Reply:
    """Find passages of indexed code, documents, errors, builds and kept facts, best first. Use it
    when you do not know where something is."""
    from lorehouse import searching

    notes: list[str] = []
    scope = agent.scope(given.sources, notes)
    found = searching.search(agent.workspace, given.text, scope=scope, limit=given.limit)
    passages = [
        _passage(
            f"{hit.source}: {hit.path}:{hit.start_line}-{hit.end_line}",
            hit.name or hit.title,
            hit.url if hit.title else None,
            hit.snippet,
        )
        for hit in found.results
    ]
    nothing = f"Nothing matches in {', '.join(scope or ['any source'])}."
    return Reply("\n".join(passages) or nothing, [*notes, *found.notes])


class Ask(Arguments):
    question: Annotated[str, Meta(max_length=MOST_CHARACTERS)]
    sources: Sources = ()


def ask(agent: Agent, given: Ask) -> Reply:
    """Answer a question about the team's code, documents, errors or builds, with sources, such as
    "who owns billing?" or "why did the last build fail?". It says so when it does not know."""
    from lorehouse import asking

    notes: list[str] = []
    answer = asking.ask(agent.workspace, given.question, scope=agent.scope(given.sources, notes))
    cited = [
        _passage(
            f"[{number}] {each.source}: {each.place}",
            each.name,
            None if each.commit and each.kind == "file" else each.url,
            each.quote if answer.basis == "passages" and number > 1 else "",
        )
        for number, each in enumerate(answer.sources, 1)
    ]
    return Reply("\n".join([answer.answer, *cited]), [*notes, *answer.notes])


class Context(Arguments):
    task: Annotated[str, about("What you are about to do, in a sentence or two.", MOST_CHARACTERS)]
    paths: Paths = ()
    symbols: Symbols = ()
    budget: Budget = 3000
    repo: Repo = ""


def context(agent: Agent, given: Context) -> Reply:
    """Call this first for a task. Returns what it needs within a budget: the code, conventions,
    routes and models, similar existing code, remembered facts, documents and tests."""
    from lorehouse.context import gather_context
    from warehouse.context.text import context_text

    found = gather_context(
        agent.place(given.repo),
        given.task,
        paths=[agent.from_root(path) for path in given.paths],
        symbols=given.symbols,
        budget=given.budget,
        visible=agent.visible,
    )
    return Reply(context_text(found))


def _source_line(source: "SourceStatus") -> str:
    """It leaves out why a sync failed, since that can name another source."""
    parts = [
        source.name,
        source.kind,
        source.state,
        source.commit and f"{source.branch or 'HEAD'} at {source.commit[:7]}",
        source.synced_at and f"synced {source.synced_at:%Y-%m-%d %H:%M} UTC",
        ", ".join(f"{n:,} {what}" for what, n in source.counts.items() if n),
        source.last_error and "the last sync failed: see `lorehouse status`",
    ]
    return "  ".join(part for part in parts if part)


def _passage(place: str, name: str | None, url: str | None, text: str) -> str:
    """A bar before each quoted line keeps it from passing for ours."""
    lines = [line for line in dedent(text).splitlines() if line.strip()]
    shown = [*lines[:_MOST_QUOTED_LINES], *["…"] * (len(lines) > _MOST_QUOTED_LINES)]
    heading = "  ".join(" ".join(part.split()) for part in (place, name, url) if part)
    return "\n".join([heading, *(f"| {line}" for line in shown)])
