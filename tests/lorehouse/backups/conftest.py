import shutil

import pytest

from lorehouse.backups.saving import back_up
from lorehouse.memory.place import Place
from tests.support.cli import Cli
from tests.support.findings import parse_in_this_process
from tests.support.memory import make_fact, save
from tests.support.samples import SHOP
from tests.support.trees import store_files
from warehouse.tokens import create_token
from warehouse.workspace import Workspace


@pytest.fixture(scope="module", autouse=True)
def _without_workers():
    with pytest.MonkeyPatch.context() as patch:
        parse_in_this_process(patch)
        yield


@pytest.fixture(scope="module")
def _made(_without_workers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    workspace = Workspace(folder / "home")
    store_files(workspace, {"README.md": SHOP["README.md"]})
    save(Place(workspace, "app"), make_fact("Prices are in cents."))
    create_token(workspace, "ci", None)
    back_up(workspace, folder / "backup.tar")
    return folder


@pytest.fixture
def small(_made, workspace):
    """A workspace with a repository, a fact and a token."""
    shutil.copytree(_made / "home", workspace.home)
    return workspace


@pytest.fixture
def file(_made, tmp_path):
    """A backup of `small`, alone in its folder."""
    (tmp_path / "backups").mkdir()
    shutil.copy(_made / "backup.tar", tmp_path / "backups")
    return tmp_path / "backups/backup.tar"


@pytest.fixture
def cli(workspace, tmp_path):
    return Cli(workspace.home, tmp_path)


@pytest.fixture
def elsewhere(tmp_path):
    return Cli(tmp_path / "elsewhere", tmp_path)
