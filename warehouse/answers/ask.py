"""The `ask` operation: exact for a question of structure, and by retrieval otherwise."""

from collections.abc import Callable, Sequence

from warehouse.answers.answer import Answer, Turn
from warehouse.answers.exact import exact_answer
from warehouse.answers.passages import PASSAGES_CONSIDERED, passage_answer
from warehouse.search.retrieval import Retrieval, retrieve
from warehouse.workspace import Workspace

Search = Callable[[Workspace, str, Sequence[str] | None, int], Retrieval]


def ask(
    workspace: Workspace,
    question: str,
    *,
    scope: Sequence[str] | None = None,
    earlier: Sequence[Turn] = (),
    search: Search = retrieve,
) -> Answer:
    if exact := exact_answer(workspace, question, scope, earlier):
        return exact
    return passage_answer(search(workspace, question, scope, PASSAGES_CONSIDERED))
