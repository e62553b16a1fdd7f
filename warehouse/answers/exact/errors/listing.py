"""The open errors of a symbol, file, folder, route or word, or of everything."""

import re
from contextlib import suppress

from warehouse.answers.answer import Answer
from warehouse.answers.exact.errors.one_issue import describe
from warehouse.answers.exact.errors.wording import (
    gaps,
    headline,
    quoted,
    reach,
    say_documents,
    spot,
)
from warehouse.answers.exact.kind import Asked, Name
from warehouse.answers.exact.reply import MOST_LISTED, Reply, series
from warehouse.answers.exact.subjects import Subject, Unsettled, subjects_of
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import Snapshot, literals
from warehouse.text.wording import counted
from warehouse.triage.references import parse_reference
from warehouse.triage.stored import (
    MOST_PRESSING,
    OPEN,
    count_where,
    error_sources,
    having_place,
    issues_named,
    issues_where,
    place_condition,
    places_of,
    subject_of_issue,
)

_ORDERS = (
    ({"new", "newest", "regressions"}, "newest", "first_seen desc"),
    ({"latest", "recent"}, "last seen", "last_seen desc"),
    ({"common", "frequent", "noisiest", "loudest"}, "most frequent", "events desc"),
)
# A route's parameters are spelled `{id}`, `<int:id>` or `:id`.
_PARAMETER = r"\{[^/]*\}|<[^/]*>|:\w+|\[[^/]*\]|\b\d+\b"


def answer(snapshot: Snapshot, graph: Graph | None, asked: Asked) -> Answer | None:
    name = asked.names[0] if asked.names else None
    recalled = parse_reference(name.text) if name and name.is_recalled else None
    if recalled and (found := issues_named(snapshot, recalled)):
        return describe(snapshot, graph, found[0])
    subjects = _subjects(graph, name) if graph and name else []
    if name and name.is_recalled and not subjects:
        return None
    about = _about(snapshot, graph, name, subjects) if name else "true"
    label, order = next(
        (each[1:] for each in _ORDERS if each[0] & asked.words), ("most users", "users desc")
    )
    condition = f"{OPEN} and ({about}){_during(asked, is_new=label == 'newest')}"
    order = f"{order}, {MOST_PRESSING}"
    issues = issues_where(snapshot, condition, MOST_LISTED, order=order, with_events=False)
    where = f" in {_title(name, subjects)}" if name else ""
    where += f" {asked.period}" if asked.period and asked.period.start else ""
    reply = Reply(graph or snapshot)
    if not issues:
        if name and not subjects and not count_where(snapshot, about):
            return None  # The word may be about something else, which search will find.
        mark = subjects[0].cite(reply) if subjects else ""
        sources = series([*map(quoted, error_sources(snapshot))], "or")
        reply.say(f"I know of no open error{where}{mark}, from {sources}.")
        return reply.finish(subjects[0].id if subjects else None, gaps(snapshot))
    total = count_where(snapshot, condition)
    ranking = f", {label} first" * (total > 1)
    reply.say(
        f"There {'is' if total == 1 else 'are'} {counted(total, 'open error')}{where}{ranking}:"
    )
    failing = {key: found[0] for key, found in places_of(snapshot, issues).items()}
    lines = []
    for issue in issues:
        place = failing.get(subject_of_issue(issue))
        line = headline(reply, issue)
        line += f" in {spot(graph, reply, place)}" if graph and place else ""
        lines.append(": ".join(filter(None, (line, reach(issue)))))
    reply.items(lines, total)
    if name:
        say_documents(snapshot, reply, issues, failing.values())
    subject = subjects[0].id if len(subjects) == 1 else None
    return reply.finish(subject_of_issue(issues[0]) if total == 1 else subject, gaps(snapshot))


def _subjects(graph: Graph, name: Name) -> list[Subject]:
    with suppress(Unsettled):
        if not _is_route(name.text):
            return subjects_of(graph, name, folders=True)
    return []


def _about(snapshot: Snapshot, graph: Graph | None, name: Name, subjects: list[Subject]) -> str:
    """A plain word means the code of that name, and also the errors that use the word."""
    places = [place_condition(x.repo, x.path, [y.key for y in x.symbols]) for x in subjects]
    whole = {name.text.lower(), *(each.repo for each in subjects if not each.path)}
    sources = [
        source
        for source, each in error_sources(snapshot).items()
        if whole & {source, each.project, each.repo}
    ]
    options = [f"source in ({literals(sources)})"] if sources else []
    if _is_route(name.text):
        path = _route_path(name.text)
        places += _handlers(graph, name.text) if graph else []
        spelled = f"regexp_replace(culprit, {literals([_PARAMETER])}, '*', 'g')"
        pattern = rf"(^| ){re.escape(path)}(/|$)"
        options.append(f"regexp_matches({spelled}, {literals([pattern])})")
    elif not subjects or (re.fullmatch("[a-z -]+", name.text) and not name.within):
        pattern = _word_pattern(name.text)
        options.append(f"regexp_matches(title || ' ' || culprit, {pattern})")
        if graph:
            in_scope = f"repo in ({literals(graph.repos)})"
            places.append(f"{in_scope} and regexp_matches(path || ' ' || key, {pattern})")
    if places:
        options.append(having_place(" or ".join(f"({each})" for each in places)))
    return " or ".join(options)


def _word_pattern(text: str) -> str:
    """Finds "gift cards" in `gift_card` and `useGiftCard`, but not "cart" in `cartesian`."""
    words = re.split("[ _-]+", text.removesuffix("s") if len(text) > 4 else text)
    body = "[ _-]?".join(map(re.escape, words))
    inside = f"{re.escape(text[0].upper())}(?i:{body[len(re.escape(text[0])) :]})"
    is_word = text[0].isalpha()
    start = f"(^|[^A-Za-z])(?i:{body})" + f"|{inside}" * is_word
    return literals([f"({start})s?([^a-z]|$)"])


def _is_route(text: str) -> bool:
    return bool(re.match(r"([A-Z]+ )?/", text))


def _route_path(text: str) -> str:
    return re.sub(_PARAMETER, "*", text.rpartition(" ")[2]).rstrip("/")


def _handlers(graph: Graph, text: str) -> list[str]:
    """Of that route, and of those below it."""
    method, wanted = text.rpartition(" ")[0], _route_path(text)
    return [
        place_condition(nodes[-1].repo, nodes[-1].path, [nodes[-1].key])
        for route, *_, nodes in graph.served_routes
        if f"{_route_path(route)}/".startswith(f"{wanted}/")
        and (not method or route.partition(" ")[0] in (method, "ANY", "*"))
    ]


def _during(asked: Asked, *, is_new: bool) -> str:
    """Only the first and last sightings are known, so this is whether they span the period."""
    start, end = asked.period or (None, None)
    since = (
        f" and {'first_seen' if is_new else 'last_seen'} >= {start.timestamp()}" if start else ""
    )
    return since + (f" and first_seen < {end.timestamp()}" if end else "")


def _title(name: Name, subjects: list[Subject]) -> str:
    return subjects[0].title if name.is_recalled else quoted(name.text)
