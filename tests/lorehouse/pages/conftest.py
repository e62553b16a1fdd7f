import pytest

from tests.support.pages import furnish
from warehouse.workspace import Workspace


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    return furnish(Workspace(folder / "home"), folder)
