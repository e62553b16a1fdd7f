import pytest

from tests.support.loopback import TOKEN
from tests.support.sentry import Sentry, sentry_source
from tests.support.services import TOKEN_ENV


@pytest.fixture
def sentry(monkeypatch, request):
    monkeypatch.setenv(TOKEN_ENV, TOKEN)
    with Sentry(glitchtip=getattr(request, "param", False)) as server:
        yield server


@pytest.fixture
def source(workspace, sentry):
    return sentry_source(workspace, sentry)
