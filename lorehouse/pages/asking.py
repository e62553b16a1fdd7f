"""The page that answers a question."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lorehouse import asking
from lorehouse.http.access import current_settings
from lorehouse.http.questions import MOST_CHARACTERS
from lorehouse.pages.rendering import render
from lorehouse.pages.visitors import Visitor
from warehouse.answers.answer import Citation, Turn
from warehouse.graph.languages import language_of

_Text = Annotated[str, Query(max_length=MOST_CHARACTERS)]

router = APIRouter()


@router.get("/ask")
def ask(
    request: Request,
    caller: Visitor,
    q: _Text = "",
    source: str = "",
    after: _Text = "",
    said: _Text = "",
    subject: _Text = "",
) -> Response:
    """`after`, `said` and `subject` are the exchange that a follow-up refers to."""
    scope, repos, answer = caller.scope([source] if source else None), caller.repos(), None
    # An answer may cost a call to a model, so another site's link only fills in the form.
    is_own_wish = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if q.strip() and is_own_wish:
        earlier = [Turn(after, said, subject or None)] if after else []
        answer = asking.ask(caller.workspace, q, scope=scope, earlier=earlier)
    return render(
        request,
        "ask",
        question=q,
        after=after,
        answer=answer,
        symbol_in=lambda cited: _symbol_in(cited) if cited.source in repos else None,
        source=source,
        sources=caller.scope() or [*current_settings(caller.workspace).sources],
    )


def _symbol_in(cited: Citation) -> str | None:
    is_definition = cited.name not in ("", cited.path) and language_of(cited.path)
    first = cited.name.partition(", ")[0]  # Small definitions share a passage.
    return f"{cited.source}:{cited.path}#{first}" if is_definition else None
