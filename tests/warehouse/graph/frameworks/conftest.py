from textwrap import dedent

import pytest

from tests.support.trees import store_files
from warehouse.store.snapshot import Snapshot


class Repositories:
    def __init__(self, workspace):
        self.workspace = workspace

    def store(self, files, source="app"):
        texts = {path: dedent(text).lstrip("\n") for path, text in files.items()}
        store_files(self.workspace, texts, source)
        return self

    def rows(self, sql):
        return Snapshot.newest(self.workspace).rows(f"{sql} order by all")

    def routes(self):
        """Each as "GET /pattern guard > guard > handler"."""
        rows = self.rows("select method, pattern, guards, handler from routes")
        return sorted(
            f"{method} {pattern} {' > '.join([*guards, str(handler)])}"
            for method, pattern, guards, handler in rows
        )


@pytest.fixture
def store(workspace):
    return Repositories(workspace).store
