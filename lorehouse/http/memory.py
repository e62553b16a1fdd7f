"""Routes that save, list, recall and review facts. The code is that of the indexed commit."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import BaseModel, Field

from lorehouse.http.access import Caller, Reader, Writer
from lorehouse.http.places import ONLY_ONE, RepoQuery, one_place
from lorehouse.http.questions import MOST_CHARACTERS
from lorehouse.http.replies import reply, returning
from lorehouse.memory import learning, recalling, reviewing
from lorehouse.memory.listing import FactList, ShownFact, list_facts, show_fact
from lorehouse.memory.place import Place
from lorehouse.memory.status import MemoryStatus, memory_status
from warehouse.errors import InputError
from warehouse.memory.checking import NotAPersonError, WrittenKind
from warehouse.memory.facts import Kind, Status
from warehouse.memory.recall import Recall

router = APIRouter(tags=["Memory"])

_Name = Annotated[str, Field(min_length=1, max_length=1_000)]
_Paths = Annotated[
    list[_Name] | None,
    Query(alias="path", max_length=100, description="A file or folder. Repeatable."),
]


class NewFact(BaseModel, extra="forbid"):
    repo: str | None = Field(None, description=ONLY_ONE)
    text: str = Field(examples=["Refunds are retried by the caller, never here."])
    evidence: list[_Name] = Field(
        [], description="Each is PATH, PATH:FIRST-LAST, PATH#SYMBOL or a symbol's name."
    )
    kind: WrittenKind | None = None
    subject: str | None = None
    value: str | None = None
    confidence: float | None = None
    contradicts: list[_Name] = Field([], max_length=100, description="The ids that it denies.")


class Amendment(BaseModel, extra="forbid"):
    text: str | None = None
    evidence: list[_Name] | None = None
    kind: WrittenKind | None = None
    subject: str | None = None
    value: str | None = None
    confidence: float | None = None


class FactReview(BaseModel, extra="forbid"):
    repo: str | None = Field(None, description=ONLY_ONE)
    action: Literal["keep", "edit", "reject", "wins", "both_hold"] = Field(
        description="The last two settle the first id against the others, or against all rivals."
    )
    ids: list[_Name] = Field(min_length=1, max_length=1_000)
    change: Amendment | None = Field(None, description="For `edit`.")


@router.post("/learn", responses=returning(learning.Learned))
def learn(caller: Writer, body: NewFact) -> Response:
    """Save a finding, with evidence. It is a suggestion unless the token is a person's."""
    return _save(caller, body, is_finding=True)


@router.post("/remember", responses=returning(learning.Learned))
def remember(caller: Writer, body: NewFact) -> Response:
    """Save a decision. It is a suggestion unless the token is a person's."""
    return _save(caller, body, is_finding=False)


@router.get("/recall", responses=returning(Recall))
def recall(
    caller: Reader,
    question: Annotated[str, Query(max_length=MOST_CHARACTERS, description="In any words.")] = "",
    paths: _Paths = None,
    symbols: Annotated[
        list[_Name] | None,
        Query(alias="symbol", max_length=100, description="A symbol to be edited. Repeatable."),
    ] = None,
    budget: Annotated[int, Query(le=100_000, description="In tokens.")] = 1500,
    repo: Annotated[str | None, Query(description="Default: all that the caller may see.")] = None,
) -> Response:
    """List the facts that matter to some code, nearest in the graph first."""
    found = recalling.recall(
        _places(caller, repo),
        question,
        paths=paths or (),
        symbols=symbols or (),
        budget=budget,
        visible=caller.scope(),
    )
    return reply(found)


@router.get("/memory/facts", responses=returning(FactList))
def facts(
    caller: Reader,
    words: Annotated[str, Query(max_length=1_000, description="Only with these words.")] = "",
    waiting: Annotated[bool, Query(description="Only suggestions and disagreements.")] = False,
    disputed: Annotated[bool, Query(description="Only disagreements.")] = False,
    status: Annotated[list[Status] | None, Query(description="Default: not rejected.")] = None,
    kind: Annotated[list[Kind] | None, Query(description="Repeatable.")] = None,
    author: Annotated[str | None, Query(description="Only by this author.")] = None,
    paths: _Paths = None,
    offset: Annotated[int, Query(ge=0, description="How many to skip.")] = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most facts.")] = 100,
    repo: RepoQuery = None,
) -> Response:
    """List facts, newest first."""
    found = list_facts(
        one_place(caller, repo),
        statuses=status or (),
        kinds=kind or (),
        author=author,
        paths=paths or (),
        words=words,
        waiting=waiting,
        disputed=disputed,
        offset=offset,
        limit=limit,
    )
    return reply(found)


@router.get("/memory/facts/{fact_id}", responses=returning(ShownFact))
def fact(
    caller: Reader,
    fact_id: Annotated[str, Path(max_length=100, description="Its id, or the start of that.")],
    repo: RepoQuery = None,
) -> Response:
    """Show a fact, the state of its evidence, and what it disagrees with."""
    return reply(show_fact(one_place(caller, repo), fact_id))


@router.get("/memory/status", responses=returning(MemoryStatus))
def freshness(caller: Reader, paths: _Paths = None, repo: RepoQuery = None) -> Response:
    """Say which facts are fresh, stale or invalid."""
    return reply(memory_status(one_place(caller, repo), paths or ()))


@router.post("/memory/review", responses=returning(reviewing.Reviewed))
def review(caller: Writer, body: FactReview) -> Response:
    """Keep, edit or reject facts, or settle a disagreement. Needs a person's token."""
    place, author, ids = one_place(caller, body.repo), caller.author, body.ids
    if (body.change is None) == (body.action == "edit"):
        raise InputError("`change` goes with the action `edit`, and only with that")
    try:
        if body.change is not None:
            parts = body.change.model_dump()
            change = reviewing.FactEdit(sources=parts.pop("evidence"), **parts)
            return reply(reviewing.edit(place, author, ids, change))
        if body.action in ("keep", "reject"):
            operation = reviewing.keep if body.action == "keep" else reviewing.reject
            return reply(operation(place, author, ids))
        both = body.action == "both_hold"
        return reply(reviewing.decide(place, author, ids[0], against=ids[1:], both=both))
    except NotAPersonError as error:
        raise HTTPException(403, f"{error}: see `lorehouse token create --person`") from None


def _save(caller: Caller, body: NewFact, *, is_finding: bool) -> Response:
    learned = (learning.learn if is_finding else learning.remember)(
        one_place(caller, body.repo),
        caller.author,
        body.text,
        body.evidence,
        kind=body.kind or ("finding" if is_finding else "decision"),
        subject=body.subject,
        value=body.value,
        confidence=body.confidence,
        contradicts=body.contradicts,
    )
    return reply(learned)


def _places(caller: Caller, named: str | None) -> list[Place]:
    return [Place(caller.workspace, repo) for repo in caller.repos(named)]
