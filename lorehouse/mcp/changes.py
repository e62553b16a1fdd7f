"""Tools for making a change: the brief of an error, and the tests to run."""

import os
from typing import TYPE_CHECKING, Annotated

from lorehouse.mcp.agent import Agent
from lorehouse.mcp.tool import Arguments, Reply, Repo, about
from warehouse.errors import InputError

if TYPE_CHECKING:
    from lorehouse.memory.place import Place


class Selecting(Arguments):
    base: Annotated[str, about("Compare with this revision. Default: the main branch.")] = ""
    head: Annotated[str, about("A revision to test, in place of your working tree.")] = ""
    diff: Annotated[str, about("All of `git diff --binary BASE`, with `base`.", 25_000_000)] = ""
    repo: Repo = ""


def select_tests(agent: Agent, given: Selecting) -> Reply:
    """List the tests that a change can affect, likeliest failure first, with reasons. Run locally,
    it reads your working tree. A remote server needs the commit `base`, and `diff` or `head`."""
    from lorehouse.ci.planning import Change, Running, plan_tests
    from lorehouse.ci.reports import headline

    place = agent.place(given.repo)
    base, diff = base_and_diff(place, given.base, given.head, given.diff)
    change = Change(
        place.repo,
        base,
        head=given.head or None,
        diff=diff,
        checkout=place.checkout,
        visible=agent.visible,
    )
    work = plan_tests(agent.workspace, change, Running()).whole
    tests = [" ".join(f"{test.id} ({test.reason})".splitlines()) for test in work.tests]
    title = ": ".join(filter(None, (headline(work), work.reason)))
    return Reply("\n".join([title, *([] if work.all else tests)]), work.notes)


def base_and_diff(place: "Place", base: str, head: str, diff: str) -> tuple[str, str | None]:
    """As an agent gave them, checked and completed."""
    from connectors.git.repository import Repository
    from lorehouse.ci.bases import find_base

    if not place.checkout and not (base and (diff or head)):
        raise InputError("this server cannot see your checkout: give `base`, and `diff` or `head`")
    if diff and not (base and diff.startswith("diff --git ")):
        raise InputError("`diff` must be all that `git diff` printed, and needs `base`")
    if diff and not diff.endswith("\n"):  # Models trim what they paste.
        diff += "\n"
    if place.checkout and not base:
        base = find_base(Repository(place.checkout.root), {}).revision or ""
    return base, diff or None


class Briefing(Arguments):
    issue: Annotated[str, about("A Sentry issue's URL or short id; locally, an event's file too.")]
    repo: Annotated[str, about("If the error does not say which.")] = ""


def fix_brief(agent: Agent, given: Briefing) -> Reply:
    """Call this before fixing a production error. Returns its stack mapped to today's code, the
    path to it, the suspect commits, owners, related documents and the tests to run."""
    from lorehouse.briefs import write_brief
    from lorehouse.issues import find_issue
    from warehouse.triage.brief_text import markdown

    repo = agent.place(given.repo).repo if given.repo else None
    if agent.folder and os.path.isfile(file := agent.folder / given.issue):  # noqa: PTH113 (Path raises for a long URL.)
        issue = find_issue(agent.workspace, str(file))
    else:  # Given a list of sources, it reads no file.
        issue = find_issue(agent.workspace, given.issue, agent.sources())
    return Reply(markdown(write_brief(agent.workspace, issue, repo=repo, visible=agent.visible)))
