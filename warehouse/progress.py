"""How long work tells whoever is watching how far it has come."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, step: str, done: int = 0, total: int | None = None) -> None: ...


def unwatched(step: str, done: int = 0, total: int | None = None) -> None:
    """The `Progress` of work that nobody watches."""
