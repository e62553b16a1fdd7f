import pytest

from tests.support.github import fake_github
from tests.support.loopback import TOKEN
from tests.support.pulls import Project
from tests.support.services import TOKEN_ENV


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    with fake_github() as server:
        yield server


@pytest.fixture
def project(workspace, github, tmp_path):
    return Project(workspace, github, tmp_path)
