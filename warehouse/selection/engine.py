"""From changed files to the tests that they can affect."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warehouse.graph.languages import language_of
from warehouse.selection.code import Code, folders_of
from warehouse.selection.data import data_leads, is_build_file
from warehouse.selection.languages import all_rules, rules_for
from warehouse.selection.leads import Everything, FileChange, Lead, Loads
from warehouse.selection.model import ChosenTest, Selection, Step
from warehouse.selection.recorded import Recorded
from warehouse.selection.walk import Trail, Walk


class Covered(NamedTuple):
    """A build's coverage, and how its commit differs from each end of the change."""

    recorded: Recorded
    to_base: Sequence[FileChange]
    to_head: Sequence[FileChange]


def first_leads(code: Code, changes: Sequence[FileChange]) -> list[Lead]:
    for change in changes:
        own = rules_for(change.path)  # The other languages' rules are then never imported.
        asked = [own] if own else all_rules()
        if is_build_file(change.path) or any(each.is_configuration(change.path) for each in asked):
            return [Everything(f"{change.path} changed, which can affect every test")]
    return list(dict.fromkeys(lead for change in changes for lead in _leads_of(code, change)))


def choose(
    code: Code,
    changes: Sequence[FileChange],
    leads: Sequence[Lead],
    covered: Covered | None = None,
    unindexed: Sequence[str] = (),
) -> Selection:
    """`unindexed` are the files that the source's globs leave out."""
    if not leads:
        return Selection()
    notes: list[str] = []
    walk = _sharpened(code, changes, leads, covered, unindexed, notes) if covered else None
    commit = covered.recorded.commit if covered and walk else None
    walk = walk or _walk(code, changes, leads, None, unindexed)
    return Selection(
        all=walk.everything is not None,
        reason=walk.everything,
        tests=_listed(walk.tests, changes),
        coverage_commit=commit,
        notes=notes,
    )


def _leads_of(code: Code, change: FileChange) -> Iterator[Lead]:
    path, language, rules = change.path, language_of(change.path), rules_for(change.path)
    if not language:
        yield from data_leads(code, change)
    elif not rules:
        yield Everything(f"{path} changed, and tests cannot yet be selected for {language.name}")
    elif not change.is_text:
        yield Everything(f"{path} changed, and cannot be read as text")
    elif change.old is not None and path not in code.roles:
        yield Everything(f"{path} changed, and is not indexed")
    else:
        yield from rules.compare(code, change)


def _walk(
    code: Code,
    changes: Sequence[FileChange],
    leads: Sequence[Lead],
    recorded: Recorded | None,
    unindexed: Sequence[str] = (),
) -> Walk:
    walk = Walk(code, recorded).follow(leads)
    if walk.everything or not leads:
        return walk
    paths = [change.path for change in changes]
    sources = [x for x in paths if not ((rules := rules_for(x)) and rules.is_test_file(code, x))]
    if not sources:
        return walk
    sql = "select path from stored_partial_files union select path from stored_skipped_files"
    unread = sorted(x for x in (*unindexed, *(path for (path,) in code.rows(sql))) if rules_for(x))
    walk.follow(Loads(path, "is not fully indexed, so it may use the change") for path in unread)
    return walk.follow(lead for rules in all_rules() for lead in rules.blind_tests(code, sources))


def _sharpened(
    code: Code,
    changes: Sequence[FileChange],
    leads: Sequence[Lead],
    covered: Covered,
    unindexed: Sequence[str],
    notes: list[str],
) -> Walk | None:
    """Coverage speaks for a test only while nothing that it ran has changed; else the graph does.

    Comparing the covered commit with the head itself maps every line through what changed since.
    """
    recorded, then = covered.recorded, covered.recorded.code
    since = first_leads(then, covered.to_base)
    outdated = _walk(then, covered.to_base, since, recorded)
    if outdated.everything:
        notes.append(f"the coverage of {recorded.commit[:7]} is too old: {outdated.everything}")
        return None
    if covered.to_base:
        known = set(since)
        fresh = [lead for lead in first_leads(then, covered.to_head) if lead not in known]
    else:
        fresh = list(leads)
    walk = _walk(then, changes, fresh, recorded, unindexed)
    doubtful = {*outdated.tests, *recorded.unmeasured_tests(code)}
    if doubtful and not walk.everything:
        static = _walk(code, changes, leads, None, unindexed)
        for test, trail in _common(static, doubtful):
            walk.tests.setdefault(test, trail)
    if covered.to_base:  # A test of that commit may be gone by now.
        kept = {each.id for each in _listed(walk.tests, covered.to_head)}
        walk.tests = {test: trail for test, trail in walk.tests.items() if test in kept}
    return walk


def _common(static: Walk, doubtful: set[str]) -> Iterator[tuple[str, Trail]]:
    for test, trail in static.tests.items():
        if not doubtful.isdisjoint(_holders(test)):
            yield test, trail
    for test in sorted(doubtful):
        if found := next(filter(None, map(static.tests.get, [test, *_holders(test)])), None):
            yield test, found
        elif static.everything:
            path = test.partition("::")[0]
            yield test, Trail(Step(path, 1, test, "has no current coverage"), None)


def _holders(test: str) -> list[str]:
    """The ids whose running would run `test` too."""
    whole = test.partition("[")[0]
    names = whole.split("::")
    within = ["::".join(names[:count]) for count in range(1, len(names) + (whole != test))]
    return [*within, *folders_of(names[0])[:-1]]


def _listed(tests: dict[str, Trail], changes: Sequence[FileChange]) -> list[ChosenTest]:
    changed = {change.path: change for change in changes if change.is_text}

    def exists(test: str) -> bool:
        """One that neither text defines is inherited from another file."""
        change = changed.get(test.partition("::")[0])
        if not change or change.new is None:
            return not change
        rules = rules_for(change.path)
        if not rules or rules.still_exists(test, change.new):
            return True
        was_there = rules.still_exists(test, change.old or "")
        return not was_there and rules.still_exists(test.rpartition("::")[0], change.new)

    # A file or class that runs whole is as likely to fail as the nearest test in it.
    nearest: dict[str, int] = {}
    for test, trail in tests.items():
        steps = len(trail.steps()) - 1
        for each in (test, *_holders(test)):
            nearest[each] = min(steps, nearest.get(each, steps))
    chosen = [
        _chosen(test, trail, nearest[test])
        for test, trail in tests.items()
        if exists(test) and tests.keys().isdisjoint(_holders(test))
    ]
    return sorted(chosen, key=lambda each: (each.distance, each.id))


def _chosen(test: str, trail: Trail, distance: int) -> ChosenTest:
    chain = trail.steps()
    first, last = chain[0], chain[-1]
    reason = last.how
    if len(chain) > 1:
        subject = chain[-2].name
        words = [{"it": subject, "its": f"{subject}'s"}.get(x, x) for x in last.how.split(" ")]
        cause = "which" if len(chain) == 2 else f"which is affected because {first.name}"
        reason = f"{' '.join(words)}, {cause} {first.how}"
    return ChosenTest(test, reason, distance, chain)
