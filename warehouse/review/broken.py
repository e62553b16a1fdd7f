"""The uses that a change breaks, in its own repository and in those that import it."""

from collections import defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from warehouse.findings.model import Evidence, Finding, finding_id, urgency
from warehouse.findings.tasks import with_task
from warehouse.graph.languages import language_of
from warehouse.review.broken_uses import BrokenUse, Search
from warehouse.review.change import Change
from warehouse.review.signatures.dialect import mentions
from warehouse.review.signatures.judging import DIALECTS, Lost
from warehouse.text.wording import counted
from warehouse.triage.fencing import inline

RULE = "broken-caller"
_VERBS = {
    "call": "calls",
    "decorator": "is decorated with",
    "import": "imports",
    "inherit": "inherits from",
    "write": "assigns",
}


class _Cause(NamedTuple):
    """What was done to one name."""

    path: str
    name: str
    done: str
    key: str | None  # Of its definition in `path`, on either side.


def broken_callers(change: Change) -> list[Finding]:
    """One finding for each name that was removed or changed, with its broken uses as evidence."""
    _note_what_is_not_judged(change)
    uses: dict[_Cause, list[BrokenUse]] = defaultdict(list)
    for use in Search(change).broken_uses():
        uses[_cause(change, use)].append(use)
    return sorted((_finding(change, *each) for each in uses.items()), key=urgency)


def _note_what_is_not_judged(change: Change) -> None:
    paths = (
        old.path
        for old, new in change.touched
        if old and (not new or new.signature != old.signature)
    )
    languages = filter(None, map(language_of, paths))
    if names := sorted({each.name for each in languages if each.family not in DIALECTS}):
        change.notes.append(f"broken callers are not looked for in {', '.join(names)}")


def _cause(change: Change, use: BrokenUse) -> _Cause:
    verdict, code = use.verdict, use.site.code
    if not isinstance(verdict, Lost):
        sides = [(*code.origin(x.file.path), x.definition) for x in (verdict.new, verdict.old)]
        ours = [(path, definition) for repo, path, definition in sides if repo == change.repo]
        path, definition = next((x for x in ours if x[0] in change.files), ours[0])
        return _Cause(path, definition.qualified_name, "has a new signature", definition.key)
    holder = code.origin(verdict.holder.path)[1] if verdict.holder else use.path
    if verdict.was:
        (repo, path), was = code.origin(verdict.was.file.path), verdict.was.definition
        remains = {each.key for each in change.after.symbols_in(change.repo, path)}
        if repo == change.repo and was.key not in remains and holder in (path, *change.files):
            return _Cause(path, was.qualified_name, _fate(change, path, was.key), was.key)
    if holder in change.files and change.files[holder].new is None:
        return _Cause(holder, holder, "is gone", None)
    return _Cause(holder, verdict.name, "is no longer provided here", None)


def _fate(change: Change, path: str, key: str) -> str:
    for old, new in change.moved:
        if (old.path, old.key) == (path, key):
            is_moved = new.qualified_name == old.qualified_name
            return f"has moved to {new.path}" if is_moved else f"is now {new.qualified_name}"
    return "is removed"


def _line(change: Change, cause: _Cause) -> int:
    """That of the definition, or else where the diff takes the name away."""
    now = change.after.symbols_in(change.repo, cause.path)
    if symbol := next((each for each in now if each.key == cause.key), None):
        return change.first_new_line(symbol) if cause.path in change.files else symbol.line
    file = change.files.get(cause.path)
    if not file or not file.old or not file.new:
        return 1
    old, new = file.old.split("\n"), file.new.removesuffix("\n").split("\n")
    before = change.before.symbols_in(change.repo, cause.path)
    rows = [each.line - 1 for each in before if each.key == cause.key]
    rows = rows or [row for row, text in enumerate(old) if mentions(text, cause.name)]
    for edit, first, end, at, stop in SequenceMatcher(None, old, new).get_opcodes():
        if edit != "equal" and (inside := [row for row in rows if first <= row < end]):
            return min(at + min(inside[0] - first, max(stop - at - 1, 0)) + 1, len(new))
    return 1


def _evidence(change: Change, use: BrokenUse) -> Evidence:
    reference = use.site.reference
    user, line = reference.owner.partition("~")[0] or "this file", reference.line
    does = f"{_VERBS.get(reference.kind, 'uses')} {reference.name}"
    says = f"{user} {does if isinstance(use.verdict, Lost) else use.verdict.reason}"
    url = change.after.url(use.repo, use.path, line)
    return Evidence(says=says, source=use.repo, path=use.path, start_line=line, url=url)


def _finding(change: Change, cause: _Cause, uses: list[BrokenUse]) -> Finding:
    repo, line = change.repo, _line(change, cause)
    uses.sort(key=lambda x: (x.repo != repo, x.repo, x.path, x.site.reference.line))
    evidence = tuple(dict.fromkeys(_evidence(change, each) for each in uses))
    own = tuple(each for each in evidence if each.source == repo)
    # The title and the task are read by those who see only this repository.
    broken = f"{counted(len(own), 'use')} here" if own else "code that depends on it"
    finding = Finding(
        id=finding_id(RULE, repo, cause.path, cause.name),
        rule=RULE,
        priority="high",
        title=f"{cause.name} {cause.done}, which breaks {broken}",
        repo=repo,
        path=cause.path,
        start_line=line,
        end_line=line,
        evidence=own,
        symbol=cause.key and f"{repo}:{cause.path}#{cause.key}",
        url=change.after.url(repo, cause.path, line) if line > 1 else None,
    )
    do = (
        f"This change breaks code that uses {inline(cause.name)}. Update each use, or keep the old "
        "form working, as with a default value or an alias. Code in another repository needs the "
        "old form until it has moved on."
    )
    check = ["Run `lorehouse review` again: it lists every use.", "Run the callers' tests."]
    return replace(with_task(finding, do, check), evidence=_each_repository_early(evidence))


def _each_repository_early(evidence: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    """A list that is cut short must still show who else is broken."""
    firsts = {each.source: each for each in reversed(evidence)}
    return tuple(sorted(evidence, key=lambda each: each is not firsts[each.source]))
