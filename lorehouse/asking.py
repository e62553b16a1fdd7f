"""Questions as every door takes them, with the models that the settings name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lorehouse.searching import find_passages
from warehouse.answers import ask as answers
from warehouse.answers.answer import Answer, Turn
from warehouse.language_model import LanguageModel
from warehouse.memory.sources import repos_with_memory
from warehouse.settings.model import ModelSettings
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from warehouse.answers.remembered import Remember


def ask(
    workspace: Workspace,
    question: str,
    *,
    scope: Sequence[str] | None = None,
    earlier: Sequence[Turn] = (),
) -> Answer:
    """Nothing outside `scope` is read. None is every source."""
    return answers.ask(
        workspace,
        question,
        scope=scope,
        earlier=earlier,
        search=find_passages,
        connect=language_model,
        remember=_memory_in(workspace, scope),
    )


def _memory_in(workspace: Workspace, scope: Sequence[str] | None) -> "Remember | None":
    if not (repos := repos_with_memory(workspace, scope)):
        return None
    from lorehouse.memory.consulting import facts_for_answer

    return lambda question, code: facts_for_answer(workspace, repos, question, code)


def language_model(settings: ModelSettings) -> LanguageModel:
    from connectors.models.client import HttpModel  # httpx is slow to import.

    return HttpModel(settings)
