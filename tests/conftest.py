import pytest

from tests.support.trees import store_files
from warehouse.workspace import Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("LOREHOUSE_HOME", str(tmp_path / "home"))
    return Workspace.from_environment()


@pytest.fixture
def indexed(workspace):
    """Store and index `files` as the whole of a repository, without git or Dagster."""
    from warehouse.search.index import update_index

    def index(files, source="app"):
        store_files(workspace, files, source)
        update_index(workspace, source)
        return workspace

    return index
