"""Routes for findings."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from lorehouse.findings.deciding import Decided
from lorehouse.findings.listing import Findings, UnknownFindingError, find_finding, list_findings
from lorehouse.http.access import Reader
from lorehouse.http.replies import reply, returning
from warehouse.findings.model import Priority

router = APIRouter(tags=["Findings"])

_Some = Annotated[list[str] | None, Query(max_length=100, description="Repeatable.")]


@router.get("/findings", responses=returning(Findings))
def findings(
    caller: Reader,
    repo: _Some = None,
    rule: _Some = None,
    path: _Some = None,
    priority: Annotated[Priority, Query(description="The lowest to list.")] = "low",
    now: Annotated[bool, Query(description="List dead code that is still waiting too.")] = False,
    dismissed: Annotated[bool, Query(description="List dismissed findings too.")] = False,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> Response:
    """List what stands in the code and in open pull requests, the most urgent first."""
    found = list_findings(
        caller.workspace,
        repos=repo and caller.scope(repo),
        visible=caller.scope(),
        now=now,
        rules=rule or (),
        priority=priority,
        paths=path or (),
        dismissed=dismissed,
        limit=limit,
    )
    return reply(found)


@router.get("/findings/{id}", responses=returning(Decided))
def finding(caller: Reader, id: str) -> Response:
    """Show one finding, with its task and the team's decision."""
    try:
        return reply(find_finding(caller.workspace, id, caller.scope()))
    except UnknownFindingError as error:
        raise HTTPException(404, str(error)) from None
