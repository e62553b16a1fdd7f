"""Questions as every door takes them, with the models that the settings name."""

from collections.abc import Sequence

from lorehouse.searching import find_passages
from warehouse.answers import ask as answers
from warehouse.answers.answer import Answer, Turn
from warehouse.language_model import LanguageModel
from warehouse.settings.model import ModelSettings
from warehouse.workspace import Workspace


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
    )


def language_model(settings: ModelSettings) -> LanguageModel:
    from connectors.models.client import HttpModel  # httpx is slow to import.

    return HttpModel(settings)
