"""Takes build results from any CI."""

import zlib
from contextlib import suppress
from typing import Any

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from connectors.recorded.uploads import Run, Upload
from lorehouse.http.access import Caller, Writer, current_settings
from lorehouse.http.replies import reply, returning
from lorehouse.recording import Recorded, record
from warehouse.errors import InputError

router = APIRouter(tags=["Builds and tests"])

_REPORT_FIELDS = ("junit", "coverage")
_FIELDS = ("repo", *Run.__struct_fields__, *_REPORT_FIELDS)
MOST_UNPACKED_BYTES = 1_000_000_000
_MOST_FILES = 5_000
_PARAMETERS = [
    {"name": name, "in": "query", "required": name == "commit", "schema": {"type": "string"}}
    for name in _FIELDS
    if name not in (*_REPORT_FIELDS, "log")
]


# The form is read by hand, since FastAPI would take in all of it before it checked the token.
@router.post("/record", responses=returning(Recorded), openapi_extra={"parameters": _PARAMETERS})
async def record_job(caller: Writer, request: Request) -> Response:
    """Store one CI job's reports. Needs a token that may write.

    Send a form with the files `junit`, `coverage` and `log`, as in `curl -F junit=@junit.xml`.
    The parameters may be fields of it too.
    """
    said: dict[str, Any] = dict(request.query_params)
    uploads = []
    async with request.form(max_files=_MOST_FILES) as form:
        for field, value in form.multi_items():
            if field in _REPORT_FIELDS and isinstance(value, UploadFile):
                uploads.append(Upload(value.filename or field, await value.read()))
            elif isinstance(value, UploadFile):
                said[field] = (await value.read()).decode(errors="replace")
            else:
                said[field] = value
    recorded = await run_in_threadpool(_record, caller, said, uploads)
    if recorded.problems:
        raise InputError("; ".join(recorded.problems))
    return reply(recorded)


def _record(caller: Caller, said: dict[str, Any], uploads: list[Upload]) -> Recorded:
    for field in said:
        if field in _REPORT_FIELDS:
            raise InputError(f"{field} must be a file, as in `curl -F {field}=@FILE`")
        if field not in _FIELDS:
            raise InputError(f"send a form, as `curl -F` does, with only {', '.join(_FIELDS)}")
    # CI variables that do not apply are empty, or for Buildkite's pull request "false".
    said = {
        x: value for x, value in said.items() if value and (x, value) != ("pull_request", "false")
    }
    repo = _repository(caller, said.pop("repo", None))
    try:
        run = msgspec.convert(said, Run, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from None
    _check_unpacked_size(uploads)
    return record(caller.workspace, repo, run, uploads)


def _check_unpacked_size(uploads: list[Upload]) -> None:
    """Each gzipped report has a limit of its own, but a small body can hold thousands."""
    size = 0
    for upload in uploads:
        inflater = zlib.decompressobj(wbits=31)
        with suppress(zlib.error):  # It is plain, or its reader will say what is wrong.
            for start in range(0, len(upload.content), 4096):
                size += len(inflater.decompress(upload.content[start : start + 4096]))
                if size > MOST_UNPACKED_BYTES:
                    raise HTTPException(
                        413, f"the files unpack to over {MOST_UNPACKED_BYTES:,} bytes"
                    )
                if inflater.eof:
                    break


def _repository(caller: Caller, name: str | None) -> str:
    visible = caller.scope([name] if name else None)
    repos = [x for x in current_settings(caller.workspace).repos if not visible or x in visible]
    if len(repos) != 1:
        raise InputError("say which repository was tested, as `-F repo=NAME`")
    return repos[0]
