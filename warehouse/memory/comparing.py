"""Judges an anchor whose files have changed. This is the dear part, so its verdicts are cached."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher, unified_diff
from textwrap import dedent
from typing import NamedTuple

from msgspec.structs import replace

from warehouse.errors import InputError
from warehouse.memory import prints
from warehouse.memory.anchoring import Anchorer
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor
from warehouse.memory.following import Found, Trail
from warehouse.memory.freshness import AnchorState, State, severity
from warehouse.memory.parsed import Parsed, name_in
from warehouse.memory.passages import changed_passage, same_passage
from warehouse.memory.prints import Callee, label_of
from warehouse.memory.signatures import signature_lines, signature_print

MOST_DIFF_LINES = 120
_LONGEST_LINE = 400
_LEAST_SHARED_LINES = 0.5

Excerpts = Callable[[str], str | None]


class _Side(NamedTuple):
    label: str
    lines: tuple[int, int] | None
    text: list[str]


class Comparison:
    """Of one anchor. Afterwards, `read` and `searched` say what the verdict rests on."""

    def __init__(self, code: Code, excerpts: Excerpts) -> None:
        self._code, self._excerpts = code, excerpts
        self.read: set[str] = set()
        self.searched = False

    def judge(self, anchor: Anchor) -> AnchorState:
        if prints.CODE not in anchor.prints:
            return self._written_by_hand(anchor)
        self.read.add(anchor.path)
        if self._code.blob(anchor.path) == anchor.blob:
            verdict = _where_it_was(anchor, "fresh")
        else:
            verdict = self._own_code(anchor)
            self.read.add(verdict.path)
        return self._with_callees(verdict) if verdict.state == "fresh" else verdict

    def _written_by_hand(self, anchor: Anchor) -> AnchorState:
        then = self._code.past.at(anchor.commit) if anchor.commit else None
        if then and (anchors := _anchored(Anchorer(then), anchor)):
            verdicts = [self.judge(each) for each in anchors]
            worst = max(verdicts, key=lambda each: severity(each.state))
            spans = [x.lines for x in verdicts if x.lines and x.path == worst.path]
            if len(spans) > 1 and not anchor.symbol:
                lines = min(first for first, _ in spans), max(last for _, last in spans)
                worst = replace(worst, symbol="", lines=lines)
            return replace(worst, anchor=anchor)
        self.read.add(anchor.path)
        label = label_of(anchor.path, anchor.symbol, anchor.lines)
        if not _anchored(Anchorer(self._code, thorough=False), anchor):
            file = self._code.parsed(anchor.path)
            if file and file.problem:
                return _unparsed(anchor, file)
            return _where_it_was(anchor, "invalid", f"{label} does not exist")
        if anchor.commit and not then:
            reason = f"{label} was verified at {anchor.commit[:7]}, which is not in this clone"
            return _where_it_was(anchor, "stale", reason)
        return _where_it_was(anchor, "stale", f"{label} has never been verified")

    def _own_code(self, anchor: Anchor) -> AnchorState:
        own = self._code.parsed(anchor.path)
        if own is None and self._code.blob(anchor.path):
            return _where_it_was(anchor, "stale", f"{anchor.path} changed, and is not text")
        if own and own.problem and prints.PARTIAL not in anchor.prints:
            return _unparsed(anchor, own)
        trail = Trail(self._code, anchor, self._excerpts(prints.excerpt_name(anchor)))
        follow = _symbol if anchor.symbol else _passage if anchor.lines else _file
        verdict = follow(trail, own)
        knows_its_twins = prints.REACH not in anchor.prints
        if verdict.state == "invalid" and knows_its_twins and trail.was_uncommitted:
            # Its commit has the code where it was before a move, and that move may be undone.
            again = follow(trail.without_history(), own)
            verdict = again if again.state == "fresh" else verdict
        file = self._code.parsed(verdict.path)
        if verdict.state == "invalid":
            words = [name_in(anchor.symbol)] if anchor.symbol else prints.words_of(anchor)
            others = trail.elsewhere(words) if trail.earlier and words else []
            file = next((x for x in (own, *others) if x and x.problem), None)
        # A copy that was found stays found, whatever happens in other files.
        self.searched |= trail.searched and verdict.state != "fresh"
        if not file or not file.problem or verdict.state == "stale":
            return verdict
        if verdict.state == "invalid" or prints.PARTIAL not in anchor.prints:
            return _unparsed(anchor, file)
        return replace(verdict, reason=f"{file.path} is only partly parsed ({file.problem})")

    def _with_callees(self, verdict: AnchorState) -> AnchorState:
        reasons, diffs = [], []
        for callee in prints.callees_of(verdict.anchor):
            self.read.add(callee.path)
            if not (self._code.blob(callee.path) or "").startswith(callee.blob):
                reason, diff = self._callee(verdict.anchor, callee)
                reasons += [reason] if reason else []
                diffs += [diff] if diff else []
        if not reasons:
            return verdict
        reason, diff = "; ".join(reasons), "\n".join(diffs) or None
        return replace(verdict, state="stale", cause="callee", reason=reason, diff=diff)

    def _callee(self, caller: Anchor, callee: Callee) -> tuple[str | None, str | None]:
        label, own = f"{callee.path}#{callee.key}", self._code.parsed(callee.path)
        keys = own.namesakes(callee.key) if own else []
        if own and any(signature_print(own, key).startswith(callee.signature) for key in keys):
            return None, None
        if own and own.problem and not keys:
            return f"it calls {label}, whose file does not parse ({own.problem})", None
        marks = {prints.CODE: callee.code, prints.SIZE: callee.size}
        anchor = Anchor(callee.path, callee.key, None, caller.commit, callee.blob, marks)
        old = Trail(self._code, anchor).old_file
        if old and callee.key in old.definitions:
            words = old.words(old.span(callee.key), without=callee.key.split("."))
            marks[prints.WORDS] = " ".join(words)
            anchor = replace(anchor, lines=old.lines_of(callee.key))
        else:
            old, marks[prints.WORDS] = None, name_in(callee.key)
        trail = Trail(self._code, anchor)
        found = trail.symbol()
        self.searched |= trail.searched
        if not found:
            return None if _may_be_supplied(
                own, callee
            ) else f"it calls {label}, which is gone", None
        if found.is_same or signature_print(found.file, found.key).startswith(callee.signature):
            return None, None
        after = _signature(found.file, found.key)
        diff = _diff(_signature(old, callee.key), after) if old else None
        return f"it calls {after.label}, whose signature changed", diff


def _signature(file: Parsed, key: str) -> _Side:
    lines = signature_lines(file, key)
    return _Side(f"{file.path}#{key}", lines, file.safe_excerpt(lines))


def _anchored(anchorer: Anchorer, anchor: Anchor) -> list[Anchor]:
    try:
        return anchorer.again(anchor)
    except InputError:
        return []


def _may_be_supplied(file: Parsed | None, callee: Callee) -> bool:
    """By an import in its place, or by a base class."""
    if file is None:
        return False
    outermost, owner = callee.key.partition(".")[0], callee.key.rpartition(".")[0]
    if owner in file.definitions:
        return bool(file.definitions[owner].bases)
    return outermost in file.facts.bindings or "*" in file.facts.bindings


def _symbol(trail: Trail, own: Parsed | None) -> AnchorState:
    found: Found | None = trail.symbol()
    if found is None:
        return _deleted(trail)
    return _moved(trail, found.file, found.key, found.file.lines_of(found.key), found.is_same)


def _passage(trail: Trail, own: Parsed | None) -> AnchorState:
    anchor = trail.anchor
    if own and (lines := same_passage(own, anchor)):
        return _moved(trail, own, "", lines, True)
    words = prints.words_of(anchor)
    for file in trail.elsewhere(words) if words or not own else ():
        if (lines := same_passage(file, anchor)) and _is_new_there(trail, file):
            return _moved(trail, file, "", lines, True)
    home = own or _renamed_file(trail)
    old, kept = trail.old_lines(with_context=True), prints.excerpt_lines(anchor)
    if home is None:
        return _deleted(trail)
    if old is None or not anchor.lines or not kept:
        first, last = (min(each, len(home.lines)) for each in anchor.lines or (1, 1))
        return _moved(trail, home, "", (first, last), False)
    within = anchor.lines[0] - kept[0] + 1, anchor.lines[1] - kept[0] + 1
    if trail.old_file:
        old, within = trail.old_file.safe_excerpt(None), anchor.lines
    lines = changed_passage(old, within, home.safe_excerpt(None))
    return _moved(trail, home, "", lines, False) if lines else _deleted(trail)


def _is_new_there(trail: Trail, file: Parsed) -> bool:
    if trail.earlier and (before := trail.earlier.parsed(file.path)):
        return not same_passage(before, trail.anchor)
    is_known = trail.earlier is not None or prints.REACH not in trail.anchor.prints
    return is_known and (file.path, "") not in prints.twins_of(trail.anchor)


def _file(trail: Trail, own: Parsed | None) -> AnchorState:
    anchor, code = trail.anchor, trail.code
    if own is None:
        trail.searched = True
        for path in _added(trail):
            if code.entries[path].blob == anchor.blob:
                return replace(_where_it_was(anchor, "fresh"), path=path)
    for file in [own] if own else trail.elsewhere(prints.words_of(anchor)):
        is_same = file.fingerprint(range(len(file.tokens))) == anchor.prints[prints.CODE]
        if own or (is_same and file.path in _added(trail)):
            return _moved(trail, file, "", None, is_same)
    renamed = _renamed_file(trail)
    return _moved(trail, renamed, "", None, False) if renamed else _deleted(trail)


def _added(trail: Trail) -> list[str]:
    """The files that are known to be newer than the anchor."""
    earlier, twins = trail.earlier, prints.twins_of(trail.anchor)
    if not earlier and prints.REACH in trail.anchor.prints:
        return []
    paths = (x for x in trail.code.kin_of(trail.anchor.path) if (x, "") not in twins)
    return [path for path in paths if not (earlier and earlier.blob(path))]


def _renamed_file(trail: Trail) -> Parsed | None:
    is_whole = trail.old_file or not trail.anchor.lines
    old = trail.old_file.lines if trail.old_file else trail.old_lines()
    if not old or not is_whole or not trail.earlier:
        return None
    matcher, paths = SequenceMatcher(None, [], [x for x in old if x.strip()]), _added(trail)
    trail.code.load(paths)
    ranked = []
    for path in paths:
        matcher.set_seq1([x for x in (trail.code.text(path) or "").split("\n") if x.strip()])
        ranked.append((matcher.quick_ratio(), path))
    score, path = max(ranked, default=(0.0, ""))
    return trail.code.parsed(path) if score >= _LEAST_SHARED_LINES else None


def _where_it_was(anchor: Anchor, state: State, reason: str | None = None) -> AnchorState:
    verdict = AnchorState(anchor, state, anchor.path, anchor.symbol, anchor.lines, reason)
    if state == "fresh":
        return verdict
    return replace(verdict, cause="deleted" if state == "invalid" else "unknown")


def _unparsed(anchor: Anchor, file: Parsed) -> AnchorState:
    reason = f"{file.path} does not parse ({file.problem}), so this cannot be checked"
    return _where_it_was(anchor, "stale", reason)


def _deleted(trail: Trail) -> AnchorState:
    anchor = trail.anchor
    label = label_of(anchor.path, anchor.symbol, anchor.lines)
    return _where_it_was(anchor, "invalid", f"{label} was deleted")


def _moved(
    trail: Trail, file: Parsed, key: str, lines: tuple[int, int] | None, is_same: bool
) -> AnchorState:
    anchor = trail.anchor
    if is_same:
        return AnchorState(anchor, "fresh", file.path, key, lines)
    was, now = label_of(anchor.path, anchor.symbol, anchor.lines), label_of(file.path, key, lines)
    has_moved = (file.path, key) != (anchor.path, anchor.symbol)
    reason = f"{was} changed, and is now {now}" if has_moved else f"{now} changed"
    old = trail.old_lines()
    if old is None:
        reason += " (its earlier code is not in this clone)"
    after = _Side(now, lines, file.safe_excerpt(lines))
    diff = None if old is None else _diff(_Side(was, anchor.lines, old), after)
    if old is not None and not diff:
        reason += " in text that is redacted, or in its indentation"
    return AnchorState(anchor, "stale", file.path, key, lines, reason, diff, "changed")


def _diff(old: _Side, new: _Side) -> str | None:
    """Its line numbers are those of the files."""

    def in_file(start: re.Match[str]) -> str:
        lines = (old if start[1] == "-" else new).lines
        return f"{start[1]}{int(start[2]) + (lines[0] - 1 if lines else 0)}"

    before, after = (dedent("\n".join(each.text)).split("\n") for each in (old, new))
    lines = [
        re.sub(r"([-+])(\d+)", in_file, line) if line.startswith("@@") else line[:_LONGEST_LINE]
        for line in unified_diff(before, after, old.label, new.label, lineterm="")
    ]
    if len(lines) > MOST_DIFF_LINES:
        lines[MOST_DIFF_LINES:] = [f"… and {len(lines) - MOST_DIFF_LINES:,} more lines"]
    return "\n".join(lines) or None
