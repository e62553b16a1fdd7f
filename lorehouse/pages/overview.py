"""The first page: the sources, the most urgent findings, and the test time saved."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import APIRouter, Request, Response

from lorehouse.discretion import withheld
from lorehouse.findings.listing import list_findings
from lorehouse.http.access import Caller
from lorehouse.http.sources import status_for
from lorehouse.pages.memory import facts_on
from lorehouse.pages.plotting import plot_of
from lorehouse.pages.rendering import render
from lorehouse.pages.visitors import Visitor
from warehouse.errors import LorehouseError
from warehouse.selection.savings import savings

T = TypeVar("T")

MOST_FINDINGS = 5

router = APIRouter()


@router.get("/")
def overview(request: Request, caller: Visitor) -> Response:
    workspace, visible = caller.workspace, caller.scope()
    found, no_findings = _tried(
        caller, lambda: list_findings(workspace, visible=visible, limit=MOST_FINDINGS)
    )
    waiting, no_memory = _tried(caller, lambda: len(facts_on(caller, "waiting")[0]))
    saved = savings(workspace, visible)
    return render(
        request,
        "overview",
        sources=status_for(caller).sources,
        found=found,
        no_findings=no_findings,
        waiting=waiting,
        no_memory=no_memory,
        saved=saved,
        plot=plot_of(saved.timed),
        days=workspace.settings().retention.selection_days,
    )


def _tried(caller: Caller, part: Callable[[], T]) -> tuple[T | None, str | None]:
    """Or why it failed. People come here to see what is wrong, so the rest is still shown."""
    try:
        return part(), None
    except LorehouseError as error:
        vague = None if caller.sources is None else withheld(error, caller.workspace)
        return None, vague or str(error)
