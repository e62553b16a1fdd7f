"""A step that fails leaves its reason where `status` finds it, whoever launched the run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

import dagster as dg

from connectors.error_reports import report_error
from warehouse.errors import LorehouseError, one_line
from warehouse.scrubbed_logs import without_secrets
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace


@contextmanager
def recording_failure(store: SourceStore) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # The failure may be a full disk.
            store.record_failure(one_line(error))
        fail(store.workspace, error, "lorehouse.sync")


def fail(workspace: Workspace, error: Exception, part: str) -> NoReturn:
    """Dagster stores a failure with all its causes, so only scrubbed ones reach it."""
    if isinstance(error, LorehouseError):
        raise dg.Failure(one_line(error)) from None
    report_error(workspace, error, part)
    raise dg.Failure(one_line(error)) from without_secrets(error)
