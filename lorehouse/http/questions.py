"""Routes that look things up: ask, search and sql."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from lorehouse import asking, searching
from lorehouse.http.access import Reader
from lorehouse.http.bounded_sql import MOST_ROWS, Table, run_bounded_sql
from lorehouse.http.replies import reply, returning
from warehouse.answers.answer import Answer, Turn
from warehouse.search.query import SearchResults

MOST_CHARACTERS = 20_000

Sources = Annotated[
    list[str] | None, Query(alias="source", description="Look in this source. Repeatable.")
]
_Text = Annotated[str, Field(min_length=1, max_length=MOST_CHARACTERS)]

router = APIRouter(tags=["Questions"])


class Scoped(BaseModel, extra="forbid"):
    sources: list[str] | None = Field(None, description="Default: all that the caller may see.")


class Exchange(BaseModel, extra="forbid"):
    question: _Text
    answer: _Text
    subject: _Text | None = None


class Question(Scoped):
    question: _Text = Field(examples=["where are refunds issued?"])
    earlier: list[Exchange] = Field([], max_length=20, description="For follow-up questions.")


class SqlQuery(Scoped):
    query: _Text = Field(examples=["show tables"])
    limit: int = Field(1000, ge=1, le=MOST_ROWS, description="The most rows to return.")


@router.post("/ask", responses=returning(Answer))
def ask(caller: Reader, body: Question) -> Response:
    """Answer a question, with sources."""
    earlier = [Turn(each.question, each.answer, each.subject) for each in body.earlier]
    scope = caller.scope(body.sources)
    return reply(asking.ask(caller.workspace, body.question, scope=scope, earlier=earlier))


@router.get("/search", responses=returning(SearchResults))
def search(
    caller: Reader,
    text: Annotated[str, Query(max_length=MOST_CHARACTERS, description="Words or an identifier.")],
    limit: Annotated[int, Query(ge=1, le=1000, description="The most results.")] = 10,
    sources: Sources = None,
) -> Response:
    """List the passages that match, best first."""
    return reply(searching.search(caller.workspace, text, scope=caller.scope(sources), limit=limit))


@router.post("/sql", responses=returning(Table))
def sql(caller: Reader, body: SqlQuery) -> Response:
    """Run one SELECT statement, within limits of time and size."""
    scope = caller.scope(body.sources)
    return reply(run_bounded_sql(caller.workspace, body.query, scope, body.limit))
