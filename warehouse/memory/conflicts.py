"""Facts that disagree, which are withheld until a person decides."""

from collections.abc import Sequence

from warehouse.memory.facts import Fact
from warehouse.memory.notebook import Notebook


def rivals_of(notebook: Notebook, facts: Sequence[Fact]) -> dict[str, list[Fact]]:
    """By id, for those of `facts` that are withheld. Reads only the notes near them."""
    raise NotImplementedError
