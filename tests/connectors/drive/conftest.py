import pytest

from tests.support.drive import KEY_ENV, DriveSource, FakeDrive


@pytest.fixture
def drive(monkeypatch):
    with FakeDrive() as server:
        monkeypatch.setenv(KEY_ENV, server.key())
        yield server


@pytest.fixture
def source(workspace, drive):
    return DriveSource(workspace, drive)
