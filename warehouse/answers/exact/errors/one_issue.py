"""What is known of one issue, named by a link or a short id."""

from urllib.parse import urlsplit

from warehouse.answers.answer import Answer
from warehouse.answers.exact.errors.wording import headline, quoted, reach, say_documents, spot
from warehouse.answers.exact.reply import MOST_LISTED, Reply, series
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot
from warehouse.text.wording import minute
from warehouse.triage.model import Event, Issue
from warehouse.triage.references import Reference
from warehouse.triage.stored import error_sources, issues_named, places_of, subject_of_issue


def look_up(snapshot: Snapshot, reference: Reference) -> Issue | Answer | None:
    """An answer if it is plainly an issue that we lack. None if it may be something else."""
    sources, found = error_sources(snapshot), issues_named(snapshot, reference)
    if host := reference.host:
        urls = (*(each.api_url for each in sources.values()), *(each.url or "" for each in found))
        is_ours = "sentry" in host or any(urlsplit(url).hostname == host for url in urls)
        found = found if is_ours else []
    else:
        prefix = reference.key.rpartition("-")[0].lower()
        is_ours = any(each.project == prefix for each in sources.values())
    if len(found) > 1:
        names = series([quoted(subject_of_issue(each)) for each in found], "or")
        return Answer(
            False, f"Several sources have that issue: ask about {names}.", [], [], "records"
        )
    if found or not is_ours:
        return next(iter(found), None)
    why = "It may be newer than the last sync, deleted, or in a project that I cannot see here."
    return Answer(False, f"I have no issue {quoted(reference.key)}. {why}", [], [], "records")


def describe(snapshot: Snapshot, graph: Graph | None, issue: Issue, asked_as: str = "") -> Answer:
    reply, event = Reply(graph or snapshot), issue.event or Event()
    is_merged = asked_as not in ("", issue.id, issue.short_id.upper())
    is_notable = issue.substatus in ("new", "regressed", "escalating")
    state = issue.status + f" ({issue.substatus})" * is_notable
    reply.say(
        f"{quoted(asked_as)} was merged into another issue." * is_merged,
        ": ".join(filter(None, (f"{headline(reply, issue)} is {state}", reach(issue)))) + ".",
        _beginning(issue),
        _setting(event),
    )
    if len(event.exceptions) > 1:
        cause = event.exceptions[0]
        reply.say(f"Its root cause is {quoted(f'{cause.type}: {cause.message}')}.")
    places = places_of(snapshot, [issue]).get(subject_of_issue(issue), [])
    if graph and places:
        reply.say(f"In today's code it fails in {spot(graph, reply, places[0])}.")
        if outer := places[1:]:
            reply.say("The rest of its stack, going outwards:")
            reply.items([spot(graph, reply, each) for each in outer[:MOST_LISTED]], len(outer))
    else:
        reply.say(_unplaced(issue))
    say_documents(snapshot, reply, [issue], places[:1])
    if issue.status == "unresolved" and places:
        command = quoted(f"lorehouse fix {issue.short_id}")
        reply.say(f"{command} ranks the commits that may have caused it.")
    return reply.finish(subject_of_issue(issue))


def _beginning(issue: Issue) -> str:
    release = f", in release {quoted(issue.first_release)}" if issue.first_release else ""
    return f"It was first seen {minute(issue.first_seen)}{release}." if issue.first_seen else ""


def _setting(event: Event) -> str:
    facts = {"during": event.transaction, "in": event.environment, "on release": event.release}
    known = [f"{word} {quoted(value)}" for word, value in facts.items() if value]
    return f"The latest event was {', '.join(known)}." if known else ""


def _unplaced(issue: Issue) -> str:
    if not issue.event:
        return "I have none of its events."
    frames = next((each.frames for each in issue.event.exceptions if each.frames), ())
    if not frames:
        return "Its event has no stack trace."
    frame = ([each for each in frames if each.in_app] or frames)[-1]
    where = f"{frame.function or '?'} ({frame.filename or frame.abs_path or frame.module or '?'})"
    return f"It was raised in {quoted(where)}, which I did not find in the code that I can see."
