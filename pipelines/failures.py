"""A step that fails leaves its reason where `status` finds it, whoever launched the run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg

from connectors.error_reports import report_error
from warehouse.errors import LorehouseError, one_line
from warehouse.store.source import SourceStore


@contextmanager
def recording_failure(store: SourceStore) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # The failure may be a full disk.
            store.record_failure(one_line(error))
        cause = None if isinstance(error, LorehouseError) else error
        if cause:
            report_error(store.workspace, cause, "lorehouse.sync")
        raise dg.Failure(one_line(error)) from cause
