from pathlib import Path

import pytest
from filelock import FileLock

from connectors.git.worktree import Worktree
from lorehouse.fixing import retiring
from tests.support.fixing import FIX, NEW_TEST
from tests.support.git import git


@pytest.fixture
def tree(agent, fix):
    agent.will(FIX | NEW_TEST)
    return Path(fix().worktree)


def retire(workspace, tree):
    home = tree.parents[1]
    current = Worktree(home / ".objects.git", home / "another", "0" * 40)
    retiring.retire_others(current, workspace.settings().fix)


def test_an_old_worktree_goes_and_its_work_is_resumed(workspace, tree, agent, fix, monkeypatch):
    retire(workspace, tree)
    assert tree.exists()

    monkeypatch.setattr(retiring, "KEPT_SECONDS", -1)
    with FileLock(tree.parent / "run.lock"):
        retire(workspace, tree)
    (tree / "by_hand.py").write_text("WANTED = 1\n")
    retire(workspace, tree)
    assert tree.exists()

    retire(workspace, tree)
    assert not tree.parent.exists()
    agent.will({})
    assert fix().files == ["by_hand.py", "cart.py", "test_empty.py"]


def test_a_worktree_with_a_stash_stays(workspace, tree, monkeypatch):
    (tree / "cart.py").write_text("IDEA = 1\n")
    git(tree, "stash")
    monkeypatch.setattr(retiring, "KEPT_SECONDS", -1)
    for _ in range(2):
        retire(workspace, tree)
    assert "IDEA" in git(tree, "stash", "show", "-p")
