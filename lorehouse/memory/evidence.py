"""Ties facts to the code of a place, and judges them against it."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lorehouse.memory.place import Place
from lorehouse.memory.trees import History, code_of
from warehouse.errors import InputError
from warehouse.memory import prints
from warehouse.memory.arrivals import may_have_arrived
from warehouse.memory.code import Code
from warehouse.memory.facts import Anchor, Fact
from warehouse.memory.freshness import Judge, Judged
from warehouse.memory.notebook import Notebook
from warehouse.memory.verdicts import Cache

if TYPE_CHECKING:
    from warehouse.memory.anchoring import Anchorer

MOST_EXCERPT_LINES = 400
_LINES = re.compile(r"L?(\d{1,9})(?:-L?(\d{1,9}))?", re.ASCII)
_FORMS = "write PATH, PATH:LINE, PATH:FIRST-LAST, PATH#SYMBOL or a symbol's name"


def anchors_for(
    place: Place,
    notebook: Notebook,
    sources: Sequence[str],
    *,
    thorough: bool = True,
    code: Code | None = None,
) -> tuple[Anchor, ...]:
    """Each source is PATH, PATH:LINE, PATH:FIRST-LAST, PATH#SYMBOL or a symbol's name.

    Call it while `writing`, since it may keep an excerpt. Unless `thorough`, callees go
    unrecorded, which is far cheaper in bulk. `code` may be another commit: see `code_at`.
    """
    if not sources:
        return ()
    from warehouse.memory.anchoring import Anchorer  # Judging seldom needs the parsers.

    code = code or code_of(place)
    anchorer = Anchorer(code, thorough=thorough)
    found = [each for source in sources for each in _anchored(place, code, anchorer, source)]
    return with_excerpts(place, notebook, code, found)


def judge(place: Place, notebook: Notebook, facts: Sequence[Fact]) -> list[Judged]:
    """In the order given. Its cost follows `facts`, not the whole notebook."""
    if not any(fact.evidence for fact in facts):
        return [Judged(fact, "fresh", ()) for fact in facts]
    with judging(place, notebook) as judged:
        return judged.facts(facts)


def facts_on(place: Place, notebook: Notebook, paths: Sequence[str]) -> list[Fact]:
    """Like `Notebook.about`, with those whose code has since moved into `paths`."""
    facts, files = notebook.about(paths), {path for path in paths if path}
    if not files:
        return facts
    code, owner = code_of(place), f"{place.repo} {place.checkout and place.checkout.root}"
    with _cache(place) as cache:
        ids = may_have_arrived(code, notebook, files, cache, owner) - {fact.id for fact in facts}
        others = Judge(code, notebook, cache).facts(notebook.with_ids(ids) if ids else [])
    return facts + [x.fact for x in others if any(each.path in files for each in x.anchors)]


def code_at(place: Place, revision: str) -> Code:
    history = History(place)
    commit = history.repository.resolve(revision)
    if not commit or not (code := history.at(commit)):
        raise InputError(f"{revision!r} names no commit in {history.repository.path}")
    return code


@contextmanager
def judging(place: Place, notebook: Notebook, code: Code | None = None) -> Iterator[Judge]:
    with _cache(place) as cache:
        yield Judge(code or code_of(place), notebook, cache)


def with_excerpts(
    place: Place, notebook: Notebook, code: Code, anchors: Iterable[Anchor]
) -> tuple[Anchor, ...]:
    """The anchors without repeats, after keeping the code of those that git may not have later."""
    distinct = {(each.path, each.symbol, each.lines): each for each in anchors}
    # A commit on a branch may be squashed away. The indexed one is there to stay.
    indexed = History(place).indexed
    lasting = (indexed and indexed.commit) or code.commit
    kept = code.past.at(lasting) if lasting and distinct else None
    for anchor in distinct.values():
        if (not kept or kept.blob(anchor.path) != anchor.blob) and (
            file := code.parsed(anchor.path)
        ):
            lines = file.safe_excerpt(prints.excerpt_lines(anchor))
            if len(lines) <= MOST_EXCERPT_LINES:
                notebook.keep_excerpt(prints.excerpt_name(anchor), "\n".join(lines) + "\n")
    return tuple(distinct.values())


def readings_of(place: Place, text: str) -> list[str]:
    """The paths that `text` may mean: from the root, then from here. "" is the root itself."""
    if "\0" in text:
        raise InputError("a path cannot hold a NUL")
    if not place.checkout:
        found = [posixpath.normpath(text)]
    else:
        root = os.path.realpath(place.checkout.root)
        folders = [root]
        with suppress(FileNotFoundError):
            if Path.cwd().is_relative_to(root):  # `./x` and `../x` are from here, as in a shell.
                folders.insert(0 if text.split("/")[0] in (".", "..") else 1, str(Path.cwd()))
        found = [os.path.relpath(os.path.realpath(Path(x, text)), root) for x in folders]
    inside = [path for path in found if path.split("/")[0] not in ("", "..")]
    if not inside:
        raise InputError(f"{text} is outside the repository")
    return ["" if path == "." else path for path in dict.fromkeys(inside)]


def _cache(place: Place) -> Cache:
    return Cache(place.workspace.home / "cache" / "freshness.sqlite")


def _anchored(place: Place, code: Code, anchorer: "Anchorer", source: str) -> list[Anchor]:
    source = source.strip()
    if not source:
        raise InputError(f"a source is empty: {_FORMS}")
    # A file's own name may hold either mark, so the longest path that exists wins.
    marks = [*re.finditer(r"::|[:#]", source)]
    splits = [(source, None), *((source[: x.start()], source[x.end() :]) for x in marks[::-1])]
    for text, rest in splits:
        with suppress(_NotThere):
            path = _file_meant(place, code, text, is_whole=rest is None)
            if rest is None:
                return [anchorer.file(path)]
            if lines := _LINES.fullmatch(rest):
                return anchorer.lines(path, int(lines[1]), int(lines[2] or lines[1]))
            if not re.match(r"[^\d\s-]", rest):
                raise InputError(f"{source} names no lines: {_FORMS}")
            return anchorer.named(path, rest)
    text = splits[-1][0]
    if "/" not in source and not re.search(r"#|(?<!:):(?!:)", source):
        return anchorer.anywhere(source)
    raise InputError(f"there is no file {text} in {place.repo}")


class _NotThere(Exception):
    pass


def _file_meant(place: Place, code: Code, text: str, *, is_whole: bool) -> str:
    paths = readings_of(place, text) if text else []
    for path in paths:
        if path in code.entries:
            return path
    for path in paths:
        if code.blob(path):
            raise InputError(f"{path} is not part of {place.repo}: git ignores it, or it is nested")
        is_folder = not path or any(each.startswith(f"{path}/") for each in code.entries)
        if is_folder and (is_whole or "/" in text):
            raise InputError(f"{text} is a folder: name a file, or write it an overview")
    raise _NotThere
