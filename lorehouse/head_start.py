"""Reads a new repository on an idle core while Dagster loads, for `repo_files` to take over."""

import sys
from contextlib import AbstractContextManager, nullcontext, suppress

from connectors.git.origin import is_url
from warehouse.errors import LorehouseError
from warehouse.store.source import SourceStore
from warehouse.workers import core_count, in_background


def head_start(store: SourceStore) -> AbstractContextManager[None]:
    with suppress(LorehouseError):
        is_local = not is_url(store.workspace.settings().repo(store.name).location)
        if is_local and "dagster" not in sys.modules and core_count() > 1 and not store.published():
            return in_background(_stage, store)
    return nullcontext()


def _stage(store: SourceStore) -> None:
    from connectors.staging import stage_repo

    # The asset will meet the same trouble, and record it.
    with suppress(Exception), store.lock():
        stage_repo(store)
