"""Routes that record and list people's decisions on findings."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import AwareDatetime, BaseModel, Field

from lorehouse.findings import deciding
from lorehouse.findings.listing import find_finding, repo_of
from lorehouse.http.access import Caller, Reader, Writer
from lorehouse.http.places import ONLY_ONE, RepoQuery, one_place
from lorehouse.http.replies import reply, returning
from lorehouse.memory.place import Place
from warehouse.memory.checking import NotAPersonError, require_person
from warehouse.memory.facts import Author

router = APIRouter(tags=["Decisions"])


class _Said(BaseModel, extra="forbid"):
    reason: str = ""
    origin: str | None = Field(None, description="A link to where it was said. Each counts once.")
    at: AwareDatetime | None = Field(None, description="When it was said. Default: now.")


class NewDecision(_Said):
    finding: str = Field(description="Its id.")
    verdict: Literal["good", "wrong", "later"]


class NewSuppression(_Said):
    repo: str | None = Field(None, description=ONLY_ONE)
    rule: str = Field(examples=["duplicate"])
    path: str = Field("", description="Only in this file or folder.")


class Undoing(_Said):
    repo: str | None = Field(None, description=ONLY_ONE)
    subject: str = Field(description="A finding's id, or a suppressed rule.")
    path: str = Field("", description="That of the suppression.")


@router.get("/decisions", responses=returning(deciding.DecisionList))
def decisions(
    caller: Reader,
    everything: Annotated[
        bool, Query(alias="all", description="Also those that faded, or were undone or replaced.")
    ] = False,
    repo: RepoQuery = None,
) -> Response:
    """List the decisions in force, newest first."""
    return reply(deciding.list_decisions(one_place(caller, repo), everything=everything))


@router.post("/decisions", responses=returning(deciding.Recorded))
def decide(caller: Writer, body: NewDecision) -> Response:
    """Mark a finding good or wrong, or put it off. Needs a person's token."""
    author = _person(caller)
    finding = find_finding(caller.workspace, body.finding, caller.scope()).finding
    place = Place(caller.workspace, repo_of(caller.workspace, finding))
    return reply(
        deciding.decide(place, finding, body.verdict, author, body.reason, body.origin, at=body.at)
    )


@router.post("/decisions/suppress", responses=returning(deciding.Recorded))
def suppress(caller: Writer, body: NewSuppression) -> Response:
    """Hide a rule's findings for a while. Needs a person's token."""
    author, place = _person(caller), one_place(caller, body.repo)
    said = (body.rule, author, body.reason, body.origin)
    return reply(deciding.suppress(place, *said, path=body.path, at=body.at))


@router.post("/decisions/undo", responses=returning(deciding.Recorded))
def undo(caller: Writer, body: Undoing) -> Response:
    """Take back a decision or a suppression. Needs a person's token."""
    author, place = _person(caller), one_place(caller, body.repo)
    said = (body.subject, author, body.reason, body.origin)
    return reply(deciding.undo(place, *said, path=body.path, at=body.at))


def _person(caller: Caller) -> Author:
    try:
        require_person(caller.author, "decide on findings")
    except NotAPersonError as error:
        raise HTTPException(403, f"{error}: see `lorehouse token create --person`") from None
    return caller.author
