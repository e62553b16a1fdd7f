import gc
import os
import shutil

import pytest

from lorehouse.cli.places import AGENT_VARIABLES
from tests.support.cli import Cli
from tests.support.git import Repo
from tests.support.samples import SHOP
from tests.support.trees import store_files
from warehouse.workspace import Workspace

gc.set_threshold(
    200_000, 50, 100
)  # As the command does. With Dagster loaded, a collection is slow.


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_own(tmp_path_factory):
    """No test reaches the user's workspace, git settings or Dagster, or passes for their agent."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOREHOUSE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path_factory.getbasetemp()))
        for name in ("DAGSTER_HOME", *AGENT_VARIABLES):
            patch.delenv(name, raising=False)
        yield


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


@pytest.fixture(scope="session")
def new_cli(tmp_path_factory):
    """Makes a command line for a new home, saving it the time that Dagster's setup takes."""
    from pipelines.instance import dagster_home

    blank = dagster_home(Workspace(tmp_path_factory.mktemp("blank")))

    def make(home=None):
        home = (home or tmp_path_factory.mktemp("home")).resolve()
        shutil.copytree(blank, Workspace(home).dagster_dir)
        return Cli(home, cwd=tmp_path_factory.mktemp("outside"))

    return make


@pytest.fixture
def cli(new_cli, workspace):
    return new_cli(workspace.home)


@pytest.fixture
def shop(tmp_path):
    """A small git repository."""
    repo = Repo(tmp_path / "shop")
    repo.commit(SHOP)
    return repo
