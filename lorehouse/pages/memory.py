"""The queue of facts that wait for a person."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel

from lorehouse.http.access import Caller
from lorehouse.memory import reviewing
from lorehouse.memory.listing import ListedFact, list_facts, show_fact
from lorehouse.memory.place import Place
from lorehouse.pages.rendering import go_to, own_path, paged, render
from lorehouse.pages.visitors import Visitor, deciding_with
from warehouse.memory.facts import Status

Shelf = Literal["waiting", "kept", "rejected"]

router = APIRouter()


class Review(BaseModel):
    repo: str
    id: str
    seen: str  # The fact's stamp, as it was shown.
    action: Literal["keep", "edit", "reject", "wins", "both_hold"]
    text: str = ""
    against: list[str] = []
    back: str = ""


@router.get("/memory")
def queue(
    request: Request,
    caller: Visitor,
    show: Shelf = "waiting",
    repo: str = "",
    q: Annotated[str, Query(max_length=1000)] = "",
    page: int = 1,
) -> Response:
    facts, notes = facts_on(caller, show, repo, q)
    part = paged(facts, page)
    return render(
        request,
        "memory",
        show=show,
        repo=repo,
        words=q,
        repos=caller.repos(),
        part=part,
        shown=[show_fact(Place(caller.workspace, name), x.fact.id) for name, x in part.items],
        notes=notes,
        stamp_of=reviewing.stamp_of,
    )


@router.post("/memory")
def review(request: Request, caller: Visitor, form: Annotated[Review, Form()]) -> Response:
    with deciding_with(request, form.text):
        [repo] = caller.as_writer().repos(form.repo)
        place, author, seen = Place(caller.workspace, repo), caller.author, form.seen
        if form.action == "edit":
            change = reviewing.FactEdit(text=form.text.replace("\r\n", "\n"))
            reviewing.edit(place, author, [form.id], change, seen=seen)
        elif form.action in ("keep", "reject"):
            operation = reviewing.keep if form.action == "keep" else reviewing.reject
            operation(place, author, [form.id], seen=seen)
        else:
            both = form.action == "both_hold"
            reviewing.decide(place, author, form.id, against=form.against, both=both, seen=seen)
    return go_to(own_path(form.back, "/memory"))


def facts_on(
    caller: Caller, shelf: Shelf, repo: str = "", words: str = ""
) -> tuple[list[tuple[str, ListedFact]], list[str]]:
    """Newest first, each with its repository; and notes."""
    statuses: list[Status] = [] if shelf == "waiting" else [shelf]
    lists = [
        list_facts(
            Place(caller.workspace, name), statuses=statuses, waiting=not statuses, words=words
        )
        for name in caller.repos(repo or None)
    ]
    facts = [(each.repo, fact) for each in lists for fact in each.facts]
    facts.sort(key=lambda pair: pair[1].fact.created_at, reverse=True)
    return facts, [f"{each.repo}: {note}" for each in lists for note in each.notes]
