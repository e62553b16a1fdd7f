"""The one queue of findings, and the team's decision on each."""

from collections import Counter
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from lorehouse.findings import deciding
from lorehouse.findings.listing import find_finding, list_findings, repo_of
from lorehouse.memory.place import Place
from lorehouse.pages.rendering import go_to, own_path, paged, render
from lorehouse.pages.visitors import Visitor, deciding_with
from warehouse.errors import InputError
from warehouse.findings.decisions import Decided, Verdict
from warehouse.findings.model import Priority

Shelf = Literal["undecided", "accepted", "dismissed", "all"]

router = APIRouter()


class Choice(BaseModel):
    id: str
    verdict: Verdict
    reason: str = ""
    back: str = ""


@router.get("/insights")
def queue(
    request: Request,
    caller: Visitor,
    show: Shelf = "undecided",
    repo: str = "",
    rule: str = "",
    priority: Priority = "low",
    q: str = "",
    now: bool = False,
    page: int = 1,
) -> Response:
    found = list_findings(
        caller.workspace,
        repos=caller.repos(repo) if repo else None,
        visible=caller.scope(),
        now=now,
        priority=priority,
        dismissed=True,
    )
    matching = [x for x in found.findings if rule in ("", x.finding.rule) and _has_words(x, q)]
    return render(
        request,
        "insights",
        found=found,
        part=paged([each for each in matching if show in ("all", shelf_of(each))], page),
        counts=Counter(map(shelf_of, matching)) + Counter(all=len(matching)),
        rules=sorted({each.finding.rule for each in found.findings} | {rule} - {""}),
        repos=caller.repos(),
        repo_of=partial(repo_of, caller.workspace),
        chosen={"show": show, "repo": repo, "rule": rule, "priority": priority, "q": q, "now": now},
    )


@router.post("/insights")
def decide(request: Request, caller: Visitor, form: Annotated[Choice, Form()]) -> Response:
    with deciding_with(request, form.reason):
        writer = caller.as_writer()
        decided = find_finding(caller.workspace, form.id, caller.scope())
        [repo] = writer.repos(repo_of(caller.workspace, decided.finding))
        place, standing = Place(caller.workspace, repo), decided.decision
        if form.verdict != "undo":
            deciding.decide(place, decided.finding, form.verdict, caller.author, form.reason)
        elif not standing:
            raise InputError("there is no decision on this finding to undo")
        elif standing.finding:
            deciding.undo(place, standing.finding, caller.author, form.reason)
        else:
            deciding.undo(place, standing.rule, caller.author, form.reason, path=standing.path)
    return go_to(own_path(form.back, "/insights"))


def shelf_of(decided: Decided) -> Shelf:
    return "dismissed" if decided.is_hidden else "accepted" if decided.decision else "undecided"


def _has_words(decided: Decided, words: str) -> bool:
    text = f"{decided.finding.id} {decided.finding.path} {decided.finding.title}".casefold()
    return all(word in text for word in words.casefold().split())
