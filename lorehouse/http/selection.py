"""Selects tests for a CI job that has only git and curl."""

from posixpath import normpath
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field, ValidationError

from lorehouse.ci.planning import Change, Running, plan_tests
from lorehouse.ci.reports import as_job_sheet, as_markdown
from lorehouse.http.access import Caller, Reader, current_settings
from lorehouse.http.replies import reply, returning
from warehouse.errors import InputError
from warehouse.selection.budget import parse_budget
from warehouse.selection.formats import RUNNERS
from warehouse.selection.plans import Work
from warehouse.selection.shards import MOST_SHARDS, parse_shard

Format = Literal[
    "json", "markdown", "pytest", "unittest", "django", "jest", "vitest", "go", "maven"
]

_COMMIT = r"^[0-9a-fA-F]{7,64}$"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

router = APIRouter(tags=["Builds and tests"])


class Patch(BaseModel, extra="forbid"):
    base: str = Field(pattern=_COMMIT, description="The commit that the diff starts from.")
    diff: str = Field(description="The output of `git diff --binary BASE HEAD`.")


_BODY = {
    "content": {
        "application/json": {"schema": Patch.model_json_schema()},
        "text/x-diff": {"schema": {"type": "string"}},
    }
}


async def _patch(
    request: Request,
    _admitted_before_reading: Reader,
    base: Annotated[
        str | None, Query(pattern=_COMMIT, description="For a body that is a bare diff.")
    ] = None,
) -> Patch:
    body = await request.body()
    if base:
        patch = Patch.model_construct(base=base, diff=body.decode(errors="surrogateescape"))
    else:
        try:
            patch = Patch.model_validate_json(body)
        except ValidationError:
            raise InputError(
                "send a diff with `?base=COMMIT`, or a JSON object of `base` and `diff`"
            ) from None
    if patch.diff and not (patch.diff.startswith("diff --git ") and patch.diff.endswith("\n")):
        # curl's plain `--data` strips the line ends.
        raise InputError("the diff must be all that `git diff` printed: use --data-binary")
    return patch


@router.post("/select", responses=returning(Work), openapi_extra={"requestBody": _BODY})
def select(
    caller: Reader,
    patch: Annotated[Patch, Depends(_patch)],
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
        _repo(caller, repo), patch.base, diff=patch.diff, visible=caller.scope(), coverage=coverage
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
    return PlainTextResponse(text, headers=_HEADERS)


def _repo(caller: Caller, named: str | None) -> str:
    repos = current_settings(caller.workspace).repos
    scope = caller.scope(None if named is None else [named])
    names = [name for name in repos if scope is None or name in scope]
    if len(names) != 1:
        raise InputError("name one repository, with `repo`")
    return names[0]
