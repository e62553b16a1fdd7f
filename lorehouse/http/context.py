"""Routes for a task's context, a repository's summary and its rules, at the indexed commit."""

from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from lorehouse.context import DEFAULT_BUDGET, gather_context, summarise_repository
from lorehouse.http.access import Reader
from lorehouse.http.places import ONLY_ONE, RepoQuery, one_place
from lorehouse.http.questions import MOST_CHARACTERS
from lorehouse.http.replies import reply, returning
from lorehouse.rules import check_rules
from warehouse.context.fitting import LEAST_BUDGET
from warehouse.context.items import Context
from warehouse.context.summary import Summary
from warehouse.rules.results import RuleReport

router = APIRouter(tags=["Context"])

_Name = Annotated[str, Field(min_length=1, max_length=1_000)]


class PlannedWork(BaseModel, extra="forbid"):
    repo: str | None = Field(None, description=ONLY_ONE)
    task: str = Field(max_length=MOST_CHARACTERS, examples=["let a refund be cancelled"])
    paths: list[_Name] = Field([], max_length=50, description="Files or folders to be edited.")
    symbols: list[_Name] = Field([], max_length=50, description="Symbols to be edited.")
    budget: int = Field(DEFAULT_BUDGET, ge=LEAST_BUDGET, le=200_000, description="In tokens.")


@router.post("/context", responses=returning(Context))
def context(caller: Reader, body: PlannedWork) -> Response:
    """Gather the code, conventions, memories, documents and tests that a task needs."""
    found = gather_context(
        one_place(caller, body.repo),
        body.task,
        paths=body.paths,
        symbols=body.symbols,
        budget=body.budget,
        visible=caller.scope(),
    )
    return reply(found)


@router.get("/overview", responses=returning(Summary))
def overview(caller: Reader, repo: RepoQuery = None) -> Response:
    """Summarise a repository: its modules, entry points, routes, tests and decisions."""
    return reply(summarise_repository(one_place(caller, repo), visible=caller.scope()))


@router.get("/rules", responses=returning(RuleReport))
def rules(caller: Reader, repo: RepoQuery = None) -> Response:
    """Check a repository against its team's rules."""
    return reply(check_rules(one_place(caller, repo), visible=caller.scope()))
