"""Holds patterns against a change. What matched before it, anywhere in its files, is not new."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from warehouse.errors import InputError, LorehouseError
from warehouse.findings.model import Finding
from warehouse.graph.languages import LANGUAGES, Language, language_of
from warehouse.review.change import Change
from warehouse.review.patterns.queries import Match, PatternFile, compiled, matches
from warehouse.review.remarks import remark, seen_at, shortened
from warehouse.review.results import Failure
from warehouse.selection.leads import FileChange
from warehouse.text.redaction import redact
from warehouse.workers import map_isolated

FOLDER = ".lorehouse/patterns/"
CPU_SECONDS = 10.0  # For one of a team's files, against all that changed.
_MOST_BYTES = 100_000


class Job(NamedTuple):
    patterns: PatternFile
    files: list[FileChange]


_Matched = dict[str, tuple[list[Match], list[Match]]]  # By path, the old and the new.


def built_in_patterns(change: Change) -> list[Finding]:
    by_family: dict[str, list[FileChange]] = {}
    for file, language in _code(change):
        by_family.setdefault(language.family, []).append(file)
    jobs = [Job(ours, files) for name, files in by_family.items() if (ours := built_in(name))]
    return [finding for job in jobs for finding in _new(change, _matched(job))]


def team_patterns(change: Change, files: Sequence[PatternFile]) -> list[Finding]:
    """A worker runs each file, so that it can be stopped. One that fails costs only itself."""
    jobs = [
        Job(each, [file for file, x in _code(change) if x.name == _language_name(each)])
        for each in files
    ]
    findings = []
    for job, outcome in zip(jobs, outcomes(jobs), strict=True):
        edit = change.files.get(job.patterns.name)
        if not isinstance(outcome, str):
            findings += _new(change, outcome)
        elif edit:  # Else the change that mends it could never pass.
            change.notes.append(f"before this change, {outcome}")
        else:
            change.failures.append(Failure("team patterns", outcome))
    return findings


def faulty_patterns(change: Change) -> list[Finding]:
    """The change's own patterns do not run yet, but a fault is best found before they merge."""
    edited = [x for x in change.files.values() if x.new and is_pattern_file(x.path)]
    jobs = [Job(PatternFile(each.path, each.new or ""), []) for each in edited]
    return [
        remark(
            change,
            "faulty-pattern",
            "high",
            "This file of patterns would fail every later review",
            at=(file.path, min(change.new_lines(file.path) or [1])),
            identity=(file.path,),
            evidence=[seen_at(change.after, change.repo, file.path, 1, shortened(problem, 300))],
            do="Correct the tree-sitter query.",
            by="pattern",
        )
        for file, problem in zip(edited, outcomes(jobs), strict=True)
        if isinstance(problem, str)
    ]


def is_pattern_file(path: str) -> bool:
    return path.startswith(FOLDER) and path.endswith(".scm")


def _code(change: Change) -> Iterator[tuple[FileChange, Language]]:
    for path, file in change.files.items():
        is_ours = change.roles.get(path) in ("source", "test", "example")
        if is_ours and file.is_text and (language := language_of(path)):
            yield file, language


@cache
def built_in(family: str) -> PatternFile | None:
    file = Path(__file__).with_name(f"{family}.scm")
    return PatternFile(file.name, file.read_text("utf-8")) if file.exists() else None


def _language_name(patterns: PatternFile) -> str:
    """From python.scm, or python/anything.scm."""
    return patterns.name.removeprefix(FOLDER).removesuffix(".scm").partition("/")[0]


def outcomes(jobs: list[Job]) -> list[_Matched | str]:
    return list(map_isolated(_tried, jobs, cpu_seconds=CPU_SECONDS, fallback=_too_slow))


def _tried(job: Job) -> _Matched | str:
    try:
        _validate(job.patterns)
        return _matched(job)
    except LorehouseError as error:
        return redact(str(error))[0]


def _too_slow(job: Job) -> _Matched | str:
    return f"{job.patterns.name} crashed, or ran for over {CPU_SECONDS:g} seconds"


def _validate(patterns: PatternFile) -> None:
    grammars = [each.grammar for each in LANGUAGES if each.name == _language_name(patterns)]
    if not grammars:
        names = ", ".join(sorted({each.name for each in LANGUAGES}))
        raise InputError(f"{patterns.name} must be named after its language, one of {names}")
    if len(patterns.text.encode()) > _MOST_BYTES:
        raise InputError(f"{patterns.name} is over {_MOST_BYTES:,} bytes: split it")
    compiled(patterns, grammars[-1])  # TSX has every node that TypeScript has, but for `<T>x`.


def _matched(job: Job) -> _Matched:
    found: _Matched = {}
    for file in job.files:
        if (language := language_of(file.path)) and _suits(job.patterns, language):
            old, new = (matches(job.patterns, language.grammar, x or "") for x in file[1:3])
            found[file.path] = old, new
    return found


def _suits(patterns: PatternFile, language: Language) -> bool:
    """A query about JSX has nothing to say of a .ts file, whose grammar lacks those nodes."""
    if language.grammar == "typescript" and "jsx_" in patterns.text:
        try:
            compiled(patterns, language.grammar)
        except InputError:
            return False
    return True


def _new(change: Change, matched: _Matched) -> list[Finding]:
    spare = Counter(_likeness(each) for old, _ in matched.values() for each in old)
    on_new_lines = []
    for path, (_, new) in matched.items():
        lines = change.new_lines(path) if new else set()
        for each in new:
            if lines.isdisjoint(range(each.first, each.last + 1)):
                spare[_likeness(each)] -= 1
            elif change.roles[path] in each.pattern.roles:
                on_new_lines.append((path, each))
    findings = []
    repeats: Counter[tuple[str, ...]] = Counter()
    for path, each in on_new_lines:
        spare[_likeness(each)] -= 1
        if spare[_likeness(each)] < 0:
            findings.append(_finding(change, path, each, repeats))
    return findings


def _likeness(match: Match) -> tuple[str, str]:
    return match.pattern.rule, match.shape


def _finding(change: Change, path: str, match: Match, repeats: Counter[tuple[str, ...]]) -> Finding:
    line = min(change.new_lines(path).intersection(range(match.first, match.last + 1)))
    symbol, text = change.symbol_at(path, line), change.files[path].new or ""
    identity = (path, symbol.key if symbol else "", *_likeness(match))
    repeats[identity] += 1
    quote = shortened(" ".join(text.split("\n")[match.first - 1 : match.last]))
    return remark(
        change,
        match.pattern.rule,
        match.pattern.priority,
        shortened(match.pattern.message, 300),
        at=(path, line),
        identity=(*identity, str(repeats[identity])),
        evidence=[seen_at(change.after, change.repo, path, match.first, quote)],
        do="Rewrite this code so that the risk named below is gone.",
        symbol=symbol,
        by="pattern",
    )
