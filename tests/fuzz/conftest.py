import pytest

from tests.support.findings import parse_in_this_process


@pytest.fixture(autouse=True)
def _without_workers(monkeypatch):
    parse_in_this_process(monkeypatch)
