"""The facts that matter to what is about to be edited."""

from collections.abc import Sequence

from lorehouse.memory.place import Place
from warehouse.memory.recall import Recall


def recall(
    places: Sequence[Place],
    question: str = "",
    *,
    paths: Sequence[str] = (),
    symbols: Sequence[str] = (),
    budget: int = 1500,
) -> Recall:
    raise NotImplementedError
