from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from filelock import FileLock

from connectors.git import retiring
from connectors.retention import apply_retention
from tests.support.fixing import FIX, NEW_TEST
from tests.support.git import git


@pytest.fixture
def tree(agent, fix):
    agent.will(FIX | NEW_TEST)
    return Path(fix().worktree)


def tomorrow(days):
    return datetime.now(UTC) + timedelta(1)


def test_an_old_worktree_goes_and_its_work_is_resumed(workspace, tree, agent, fix, monkeypatch):
    apply_retention(workspace)
    assert tree.exists()

    monkeypatch.setattr(retiring, "horizon", tomorrow)
    with FileLock(tree.parent / "run.lock"):
        apply_retention(workspace)
    (tree / "by_hand.py").write_text("WANTED = 1\n")
    apply_retention(workspace)
    assert tree.exists()

    apply_retention(workspace)
    assert not tree.parent.exists()
    agent.will({})
    assert fix().files == ["by_hand.py", "cart.py", "test_empty.py"]


def test_a_worktree_with_a_stash_stays(workspace, tree, monkeypatch):
    (tree / "cart.py").write_text("IDEA = 1\n")
    git(tree, "stash")
    monkeypatch.setattr(retiring, "horizon", tomorrow)
    for _ in range(2):
        apply_retention(workspace)
    assert "IDEA" in git(tree, "stash", "show", "-p")
