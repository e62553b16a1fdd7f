"""What a repository's tables are made from, and so whether they are behind."""

import json
from datetime import datetime
from typing import NamedTuple

from warehouse.settings import RepoSettings
from warehouse.store.manifest import Manifest

# Raise these when the same input would now give other rows. The next sync then redoes the work.
READER_VERSION = 1
GRAPH_VERSION = 2


class Revision(NamedTuple):
    branch: str | None
    commit: str | None
    committed_at: datetime | None = None
    web_url: str | None = None


def inputs_of(settings: RepoSettings) -> dict[str, str]:
    return {
        "code": f"reader {READER_VERSION}, graph {GRAPH_VERSION}",
        "location": settings.location,
        "globs": json.dumps([settings.include, settings.exclude]),
    }


def is_current(manifest: Manifest, settings: RepoSettings, revision: Revision) -> bool:
    wanted = (revision.branch, revision.commit, revision.web_url, inputs_of(settings))
    return (manifest.branch, manifest.commit, manifest.web_url, manifest.inputs) == wanted
