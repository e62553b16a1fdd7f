"""Finding one issue, however it is named."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from warehouse.errors import InputError, LorehouseError
from warehouse.settings.sentry import SentrySettings
from warehouse.store.snapshot import read
from warehouse.triage.model import Issue
from warehouse.triage.references import Reference, parse_reference
from warehouse.triage.stored import issues_named, with_safest_title
from warehouse.workspace import Workspace

_MOST_FILE_BYTES = 32 << 20


def find_issue(workspace: Workspace, reference: str, visible: Sequence[str] | None = None) -> Issue:
    """By URL, short id, id or `SOURCE:SHORT_ID`: in the store, or else from Sentry.

    `visible` are the sources that the asker may see. Only an asker with no such limit may name
    the file of a saved event.
    """
    if visible is None and os.path.isfile(reference):  # noqa: PTH113 (Path raises for a long URL.)
        return _from_file(Path(reference))
    if not (named := parse_reference(reference)):
        file = ", or the file of an event saved as JSON" * (visible is None)
        raise InputError(f"that names no issue: give its URL, short id or id{file}")
    sources = {
        name: each
        for name, each in workspace.settings().sources.items()
        if isinstance(each, SentrySettings)
        and (visible is None or name in visible)
        and named.fits(name, each.organisation)
    }
    if not sources:
        raise InputError(f"no Sentry source holds {named.key}: see `lorehouse add sentry --help`")
    found = read(workspace, list(sources), lambda snapshot: issues_named(snapshot, named))
    if len(found) > 1:
        names = " or ".join(f"{each.source}:{each.short_id}" for each in found)
        raise InputError(f"{named.key} is in several sources: give {names}")
    if not found:
        return _from_any(sources, named)
    issue, source = found[0], found[0].source or ""
    if issue.event:
        return issue
    return _from_api(source, sources[source], Reference(issue.id)) or issue


def _from_any(sources: dict[str, SentrySettings], named: Reference) -> Issue:
    failure = None
    for name, settings in sources.items():
        try:
            if issue := _from_api(name, settings, named):
                return issue
        except LorehouseError as error:
            failure = failure or error
    if failure:
        raise LorehouseError(f"{named.key} has not been synced, and {failure}")
    raise InputError(f"there is no issue {named.key} in {' or '.join(sources)}")


def _from_api(source: str, settings: SentrySettings, named: Reference) -> Issue | None:
    from connectors.sentry.source import connected

    with connected(settings, source, patience=10) as project:
        issue_id = named.key if named.is_id else project.id_of(named.key)
        issue = project.issue(issue_id) if issue_id else None
        return with_safest_title(replace(issue, event=project.event(issue.id))) if issue else None


def _from_file(path: Path) -> Issue:
    from connectors.sentry.events import read_event

    try:
        if path.stat().st_size > _MOST_FILE_BYTES:
            raise InputError("it is too large to be an event")
        event = read_event(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not JSON") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    key = "".join(filter(str.isalnum, event.id or path.stem))
    return Issue(
        id=event.id or key,
        short_id=f"EVENT-{key[:8].upper()}",
        title=event.title,
        last_seen=event.at,
        event=event,
    )
