"""Routes about the sources themselves: status and sync."""

from dataclasses import dataclass, replace

from fastapi import APIRouter, Response

from lorehouse.http.access import Caller, Reader, Served, Writer
from lorehouse.http.questions import Scoped, Sources
from lorehouse.http.replies import reply, returning
from warehouse.errors import InputError
from warehouse.status import Status, status

router = APIRouter(tags=["Sources"])


@dataclass(frozen=True, slots=True)
class Requested:
    syncing: list[str]


@router.get("/status", responses=returning(Status))
def status_of(caller: Reader, sources: Sources = None) -> Response:
    """Show what each source holds, and how fresh it is."""
    return reply(status_for(caller, sources))


def status_for(caller: Caller, sources: list[str] | None = None) -> Status:
    found = status(caller.workspace, caller.scope(sources) or ())
    if caller.sources is None:
        return found
    # Linking reads every source, so one's failure can speak of another.
    withheld = "the last sync failed: `lorehouse status` on the server says why"
    shown = [replace(each, last_error=each.last_error and withheld) for each in found.sources]
    return replace(found, home="", sources=shown)


@router.post("/sync", status_code=202, responses=returning(Requested, 202))
def sync(caller: Writer, backend: Served, body: Scoped | None = None) -> Response:
    """Start syncing sources, without waiting for the end. Needs a token that may write."""
    names = caller.scope(body.sources if body else None) or [*caller.workspace.settings().sources]
    if not names:
        raise InputError("there are no sources yet: add one with `lorehouse add repo PATH_OR_URL`")
    for name in names:
        backend.request_sync(name)
    return reply(Requested(names), 202)
