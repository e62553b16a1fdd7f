import pytest

from tests.support.github import fake_github
from tests.support.loopback import TOKEN
from tests.support.services import TOKEN_ENV, Source


@pytest.fixture
def github(monkeypatch):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    with fake_github() as server:
        yield server


@pytest.fixture
def source(workspace, github):
    return Source(workspace, "github", github)
