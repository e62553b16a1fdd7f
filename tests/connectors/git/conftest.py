import os

import pytest

from tests.support.git import Repo


@pytest.fixture(autouse=True)
def git_settings(tmp_path, monkeypatch):
    """The user's git settings file, empty until a test writes to it."""
    for name in list(os.environ):
        if name.startswith("GIT_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    settings = tmp_path / "gitconfig"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    return settings


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def mirror(tmp_path):
    return tmp_path / "mirrors" / "repo.git"


@pytest.fixture
def script(tmp_path):
    def write(body):
        path = tmp_path / "bin" / "script"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return write
