"""Gives a verdict on each function of two files, or on each that a change touches."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import asdict, replace

from warehouse.errors import InputError
from warehouse.graph.languages import language_of
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph
from warehouse.selection.leads import FileChange
from warehouse.verify.functions import Found
from warehouse.verify.isolation import verdicts_of
from warehouse.verify.reach import Reader, files_between, loaded_among, sources_of
from warehouse.verify.results import OUT_OF_TIME, UNREADABLE, Checked, Unchecked, Verification
from warehouse.verify.scope import (
    Pair,
    mentions_any,
    moved_and_changed,
    scope_of,
    verifiable_language,
)
from warehouse.verify.sources import Sources
from warehouse.verify.verdicts import unknown
from warehouse.workers import core_count

_LEAST_SECONDS = 0.5
_UNSEEN = (
    "libraries, data files and code that only an unresolved call or import reaches are unchanged"
)


def verify_texts(
    path: str, old: str, new: str, function: str | None, seconds: float
) -> Verification:
    if not (language := verifiable_language(path)):
        raise InputError(
            f"{path} is in none of Python, JavaScript, TypeScript, Go, Java, C, C++ and Rust"
        )
    before, after = Sources({path: old}), Sources({path: new})
    scope = scope_of(before, after, path, language)
    pairs = _named(scope.pairs, function, scope.unchecked) if function else scope.pairs
    return Verification(
        functions=_checked(pairs, before, after, seconds),
        unchecked=[] if function else scope.unchecked,
        assumptions=["everything outside the two files is unchanged"],
    )


def verify_files(
    files: Sequence[FileChange],
    old: Graph,
    new: Graph,
    read_unchanged: Reader,
    function: str | None,
    seconds: float,
    *,
    total_seconds: float | None = None,
) -> Verification:
    """`files` are as written, not redacted. `total_seconds` is shared out among the functions."""
    code = [each for each in files if each.is_text and verifiable_language(each.path)]
    texts = (
        {each.path: each.old for each in code if each.old is not None},
        {each.path: each.new for each in code if each.new is not None},
    )
    found = Verification(assumptions=[_UNSEEN])
    pairs = _touched(code, Sources(texts[0]), Sources(texts[1]), function, found)
    found.unchecked += _not_code(files, {each.path for each in code}) if not function else []
    if total_seconds is not None:
        pairs, seconds = _within(total_seconds, pairs, seconds, found)
    if pairs:
        changed = {each.path for each in code}
        paths = {
            *_reached(old, [each.old for each in pairs], changed),
            *_reached(new, [each.new for each in pairs], changed),
        }
        shared = read_unchanged([each for each in paths - changed if verifiable_language(each)])
        before, after = (
            sources_of(graph, {**shared, **own})
            for graph, own in zip((old, new), texts, strict=True)
        )
        others = [each.path for each in files if each.path not in changed]
        loaded = loaded_among(others, after.texts)
        found.functions = [_doubted(x, loaded) for x in _checked(pairs, before, after, seconds)]
    return found


def _doubted(checked: Checked, loaded: Mapping[str, Collection[str]]) -> Checked:
    """`loaded` has the changed files that we cannot read, each with the files that load it."""
    if checked.verdict not in ("proved", "bounded") or not loaded:
        return checked
    if own := next((path for path, users in loaded.items() if checked.path in users), None):
        return replace(checked, **asdict(unknown(f"its file loads {own}, which changed too")))
    assumption = f"the changes to {', '.join(loaded)} leave it alone"
    return replace(checked, assumptions=(*checked.assumptions, assumption))


def _touched(
    files: Sequence[FileChange], old: Sources, new: Sources, name: str | None, found: Verification
) -> list[Pair]:
    """Those that were edited, and those that name a constant or field that was."""
    languages = {x.path: language for x in files if (language := verifiable_language(x.path))}
    scopes = [scope_of(old, new, path, language) for path, language in languages.items()]
    pairs = [pair for scope in scopes for pair in scope.pairs]
    unchecked = [each for scope in scopes for each in scope.unchecked]
    if name:
        return _named(pairs, name, unchecked)
    found.unchecked += [*unchecked, *moved_and_changed(scopes)]
    changed_names = {each for scope in scopes for each in scope.changed_names}
    return [each for each in pairs if each.is_edited or mentions_any(each.new, changed_names)]


def _named(pairs: list[Pair], name: str, unchecked: list[Unchecked]) -> list[Pair]:
    def is_meant(qualified: str) -> bool:
        return f".{qualified}".endswith(f".{name}")

    if named := [each for each in pairs if is_meant(each.new.definition.qualified_name)]:
        return named
    if lone := next((each for each in unchecked if is_meant(each.name)), None):
        raise InputError(f"{name} has no two versions to compare: it is {lone.reason}")
    raise InputError(f"no changed file has a function named {name}")


def _not_code(files: Sequence[FileChange], code: set[str]) -> list[Unchecked]:
    def reason(file: FileChange) -> str:
        if verifiable_language(file.path):
            return UNREADABLE
        language = language_of(file.path)
        return f"{language.name} is not verified" if language else "not code"

    return [Unchecked(each.path, "", reason(each)) for each in files if each.path not in code]


def _within(
    total: float, pairs: list[Pair], seconds: float, found: Verification
) -> tuple[list[Pair], float]:
    most = int(total * core_count() / _LEAST_SECONDS)
    found.unchecked += [
        Unchecked(each.new.subject.path, each.new.definition.qualified_name, OUT_OF_TIME)
        for each in pairs[most:]
    ]
    share = total * core_count() / max(len(pairs), 1)
    return pairs[:most], max(_LEAST_SECONDS, min(seconds, total, share))


def _reached(graph: Graph, functions: Sequence[Found], changed: set[str]) -> set[str]:
    starts = [Node(graph.repos[0], each.subject.path, each.definition.key) for each in functions]
    return files_between(graph, starts, changed)


def _checked(pairs: list[Pair], old: Sources, new: Sources, seconds: float) -> list[Checked]:
    subjects = [
        (each.old.subject._replace(sources=old), each.new.subject._replace(sources=new))
        for each in pairs
    ]
    return [
        Checked(
            name=now.definition.qualified_name,
            path=now.subject.path,
            line=now.definition.line,
            key=now.definition.key,
            **asdict(verdict),
        )
        for (_, now), verdict in zip(pairs, verdicts_of(subjects, seconds), strict=True)
    ]
