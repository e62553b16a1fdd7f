"""Verifies the functions that a change touches."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from connectors.git.repository import Repository
from lorehouse.memory.place import Place
from lorehouse.review.changes import GitChange, query_change
from lorehouse.verifying.remembering import remember_verdicts
from warehouse.errors import LorehouseError, one_line
from warehouse.repos.tree import MOST_FILE_BYTES, Tree
from warehouse.text.decoding import NotTextError, decode
from warehouse.verify.checking import DEFAULT_SECONDS
from warehouse.verify.results import Verification
from warehouse.verify.verifying import verify_files


def verify_change(
    place: Place,
    base: str,
    head: str | None = None,
    *,
    diff: str | None = None,
    visible: Sequence[str] | None = None,
    repository: Repository | None = None,
    function: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    total_seconds: float | None = None,
    remember: bool = False,
) -> Verification:
    """Of `head`, else the working tree, since it parted from `base`; or of `diff` on `base`."""

    def verify(change: GitChange) -> Verification:
        found = verification_of(change, function, seconds, total_seconds)
        found.notes += change.notes
        try:
            if remember:
                remember_verdicts(change, found)
        except (LorehouseError, OSError) as error:
            found.notes.append(f"the verdicts were not remembered: {one_line(error)}")
        return found

    return query_change(place, base, head, visible, verify, diff=diff, repository=repository)


def verification_of(
    change: GitChange,
    function: str | None = None,
    seconds: float = DEFAULT_SECONDS,
    total_seconds: float | None = None,
) -> Verification:
    found = verify_files(
        change.as_written,
        change.before,
        change.after,
        partial(_texts, change.base_tree),
        function,
        seconds,
        total_seconds=total_seconds,
    )
    found.repo, found.base, found.head = change.repo, change.base, change.head
    return found


def _texts(tree: Tree, paths: Collection[str]) -> dict[str, str]:
    wanted, texts = set(paths), {}
    entries = [x for x in tree.entries() if x.path in wanted and x.size <= MOST_FILE_BYTES]
    for entry, content in zip(entries, tree.read(entries), strict=True):
        with suppress(NotTextError):
            texts[entry.path] = decode(content)
    return texts
