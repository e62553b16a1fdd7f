"""Opens the notes of a place: the team's, or those of a paired worktree."""

from collections.abc import Iterator
from contextlib import contextmanager

from lorehouse.memory.place import Place
from warehouse.memory.facts import Author
from warehouse.memory.notebook import Notebook


def notebook_of(place: Place) -> Notebook:
    """Creates no notes or repository, and is empty if there are none."""
    raise NotImplementedError


@contextmanager
def writing(place: Place, author: Author, message: str) -> Iterator[Notebook]:
    """One writer at a time. What it changed is then committed, and entered in the ledger."""
    raise NotImplementedError
    yield
