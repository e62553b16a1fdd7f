import os
import shutil

import pytest

from connectors.git import command
from connectors.git.command import GitError
from connectors.git.repository import find_checkout


def test_a_missing_git_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="Cannot find git"):
        find_checkout(tmp_path)


def test_a_checkout_of_another_user_is_explained(repo, script, monkeypatch):
    wrapper = script(f'GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {shutil.which("git")} "$@"')
    wrapper.rename(wrapper.with_name("git"))
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
    with pytest.raises(GitError, match=r"another user owns .* safe\.directory"):
        find_checkout(repo.path)


@pytest.mark.parametrize("tethered", [False, True])
def test_a_git_that_hangs_is_stopped(tethered):
    outcome = command.run(["-c", "alias.hang=!sleep 600", "hang"], timeout=0.2, tethered=tethered)
    with pytest.raises(GitError, match=r"Cannot wait: git did not finish within 0\.2 seconds"):
        raise command.failure("wait", outcome)


def test_a_failure_is_one_line_without_secrets():
    token = "gh" + "p_" + "a1B2" * 9
    complaint = f"warning: aside\nfatal: \x1b[31mbad {token} at https://ada:pass@git.test/a\nmore\n"
    error = command.failure("fetch", command.Outcome(128, b"", complaint))
    assert str(error) == "Cannot fetch: [31mbad [REDACTED] at https://git.test/a"
