"""Selects tests for a CI job that has only git and curl."""

from posixpath import normpath
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse

from lorehouse.ci.planning import Change, Running, plan_tests
from lorehouse.ci.reports import as_job_sheet, as_markdown
from lorehouse.http.access import Reader
from lorehouse.http.patches import PATCH_BODY, SentPatch
from lorehouse.http.places import one_place
from lorehouse.http.replies import HEADERS, reply, returning
from warehouse.errors import InputError
from warehouse.selection.budget import parse_budget
from warehouse.selection.formats import RUNNERS
from warehouse.selection.plans import Work
from warehouse.selection.shards import MOST_SHARDS, parse_shard

Format = Literal[
    "json", "markdown", "pytest", "unittest", "django", "jest", "vitest", "go", "maven"
]


router = APIRouter(tags=["Builds and tests"])


@router.post("/select", responses=returning(Work), openapi_extra={"requestBody": PATCH_BODY})
def select(
    caller: Reader,
    patch: SentPatch,
    repo: Annotated[str | None, Query(description="Needed if the caller sees several.")] = None,
    style: Annotated[Format, Query(alias="format", description="A runner gets text.")] = "json",
    folder: Annotated[str, Query(description="Where the runner starts.")] = ".",
    ignore: Annotated[list[str] | None, Query(description="Name no test in this path.")] = None,
    shard: Annotated[str | None, Query(description="Only part I/N.")] = None,
    jobs: Annotated[
        int | None, Query(ge=1, le=MOST_SHARDS, description="Plan this many, as a job sheet.")
    ] = None,
    budget: Annotated[str | None, Query(description="A time such as 5m. Unsafe.")] = None,
    coverage: Annotated[bool, Query(description="Use recorded coverage.")] = True,
) -> Response:
    """List the tests that a diff can affect, likeliest failure first."""
    runner = RUNNERS.get(style)
    if jobs and (shard or not runner):
        raise InputError("`jobs` needs a runner as the `format`, and no `shard`")
    number, shards = (1, jobs or 1) if shard is None else parse_shard(shard)
    seconds = None if budget is None else parse_budget(budget)
    change = Change(
        one_place(caller, repo).repo,
        patch.base,
        diff=patch.diff,
        visible=caller.scope(),
        coverage=coverage,
    )
    without = [normpath(each) for each in ignore or ()]
    running = Running(runner, normpath(folder), (), without, shards, seconds, will_run=bool(runner))
    plan = plan_tests(caller.workspace, change, running)
    work = plan.jobs[number - 1]
    if style == "json":
        return reply(work)
    if jobs:
        text = as_job_sheet(plan)
    elif runner:
        text = "".join(f"{word}\n" for word in work.arguments or ())
    else:
        text = as_markdown(work)
    return PlainTextResponse(text, headers=HEADERS)
