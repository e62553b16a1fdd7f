"""The `ask` operation: exact for a question of structure, and by retrieval otherwise."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from warehouse.answers.answer import Answer, Turn
from warehouse.answers.exact import exact_answer, issue_answer
from warehouse.answers.follow_ups import search_in_context, with_subject
from warehouse.answers.overview import overview_answer
from warehouse.answers.passages import PASSAGES_CONSIDERED, passage_answer
from warehouse.errors import InputError
from warehouse.search.retrieval import Retrieval, retrieve
from warehouse.settings.model import ModelSettings
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from warehouse.answers.remembered import Remember
    from warehouse.language_model import LanguageModel

Search = Callable[[Workspace, str, Sequence[str] | None, int], Retrieval]


def ask(
    workspace: Workspace,
    question: str,
    *,
    scope: Sequence[str] | None = None,
    earlier: Sequence[Turn] = (),
    search: Search = retrieve,
    connect: "Callable[[ModelSettings], LanguageModel] | None" = None,
    remember: "Remember | None" = None,
) -> Answer:
    """`connect` reaches the settings' language model, and `remember` the memory in scope."""
    settings = workspace.settings()
    if scope is not None and not scope:
        return Answer(False, "There is no source that I may answer from here.", [], [])
    for name in scope or ():
        if name not in settings.sources:  # The usual message would list the other sources.
            raise InputError(f"no source is named {name!r}")
    errors = {name for name, each in settings.sources.items() if each.kind == "sentry"}
    named = issue_answer(workspace, question, scope) if errors else None
    if exact := named or exact_answer(workspace, question, scope, earlier):
        return _with_kept_facts(_with_errors_marked(exact, errors), question, remember)
    if overview := overview_answer(workspace, question, scope):
        return overview

    def search_scope(text: str) -> Retrieval:
        return search(workspace, text, scope, PASSAGES_CONSIDERED)

    found = search_in_context(search_scope, question, earlier)
    answer, facts = passage_answer(found), None
    if remember:  # Without any memory, none of this is even imported.
        from warehouse.answers.remembered import led_by_facts, remembered, with_facts

        facts = remembered(remember, question, with_subject(answer, found).subject)
        answer = led_by_facts(facts.leading, found) if facts.leading else answer
    if connect and settings.model:
        from warehouse.answers.worded.writing import Writer

        writer = Writer(connect(settings.model), settings.model, workspace, scope, search_scope)
        answer = writer.answer(question, earlier, found, answer, facts.citations() if facts else ())
    answer = with_subject(_with_errors_marked(answer, errors), found)
    return with_facts(answer, facts) if facts else answer


def _with_kept_facts(exact: Answer, question: str, remember: "Remember | None") -> Answer:
    """Their words count only if the records had no answer."""
    if not remember:
        return exact
    from warehouse.answers.remembered import remembered, with_facts

    return with_facts(exact, remembered(remember, question * (not exact.answered), exact.subject))


def _with_errors_marked(answer: Answer, errors: Collection[str]) -> Answer:
    """An issue is stored as a document, so until here it has been cited as one."""
    sources = [replace(x, kind="error") if x.source in errors else x for x in answer.sources]
    return replace(answer, sources=sources)
