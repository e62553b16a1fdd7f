"""Questions of structure, answered exactly from what is stored."""

from collections.abc import Sequence

from warehouse.answers.answer import Answer, Turn
from warehouse.workspace import Workspace


def exact_answer(
    workspace: Workspace, question: str, scope: Sequence[str] | None, earlier: Sequence[Turn]
) -> Answer | None:
    """None if the question is of another kind."""
    return None
