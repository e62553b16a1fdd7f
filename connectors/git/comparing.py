"""The two ends of a change: where it parted from its base, and what it has become."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from connectors.git.changes import applied, changes_between, changes_on_disk
from connectors.git.repository import Repository
from warehouse.errors import InputError, LorehouseError
from warehouse.repos.tree import Tree
from warehouse.selection.leads import FileChange


class Comparison(NamedTuple):
    base: str  # The merge base.
    head: str | None  # None for a diff or the working tree.
    tree: Tree | None  # The head's. None for the working tree.
    since: Callable[[str], list[FileChange]]  # How the head differs from a commit.


@contextmanager
def comparing(
    repository: Repository, base: str, head: str | None, diff: str | None
) -> Iterator[Comparison]:
    """Of `diff` on top of `base`, else of `head`, else of the working tree."""
    if diff is not None:
        commit = _commit(repository, base)
        if not diff.strip():
            raise InputError("the diff is empty, as it would be if `git diff` had failed")
        with applied(repository, commit, diff) as (scratch, tree):
            yield Comparison(
                commit, None, scratch.tree(tree), partial(changes_between, scratch, new=tree)
            )
        return
    tip, target = _commit(repository, head or "HEAD"), _commit(repository, base)
    fork = tip if tip == target else repository.lookup("merge-base", target, tip)
    if fork != target:  # The true merge base may be among the commits that are missing.
        _refuse_shallow(repository, f"where this change parted from {base} is unknown")
    if not fork:
        raise InputError(f"{base} shares no history with {head or 'HEAD'}")
    if head:
        yield Comparison(
            fork, tip, repository.tree(tip), partial(changes_between, repository, new=tip)
        )
    else:
        yield Comparison(fork, None, None, partial(changes_on_disk, repository))


def is_shallow(repository: Repository) -> bool:
    return repository.read("rev-parse", "--is-shallow-repository").strip() == b"true"


def _commit(repository: Repository, revision: str) -> str:
    if commit := repository.resolve(revision):
        return commit
    _refuse_shallow(repository, f"{revision!r} names no commit in it")
    raise InputError(f"{revision!r} names no commit that has been fetched")


def _refuse_shallow(repository: Repository, outcome: str) -> None:
    if is_shallow(repository):
        raise LorehouseError(
            f"the clone is shallow, so {outcome}: run `git fetch --unshallow`, "
            "or give actions/checkout `fetch-depth: 0`"
        )
