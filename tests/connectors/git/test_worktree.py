import shutil

from connectors.git.repository import Repository
from connectors.git.worktree import Worktree
from tests.support.git import Repo, git


def test_any_change_to_a_shallow_clones_files_is_recorded_and_undone(tmp_path):
    source = Repo(tmp_path / "source")
    source.commit({"a": "1", "folder/b": "2", "file": "3", "gone": "4", ".gitignore": "built\n"})
    base = source.commit({"a": "5"})
    git(tmp_path, "clone", "--quiet", "--depth=1", source.path.as_uri(), "shallow 100%")
    worktree = Worktree(tmp_path / "ours.git", tmp_path / "fix", base)
    worktree.create(Repository(tmp_path / "shallow 100%"))
    worktree.restore(base)
    worktree.lend_history("fix", base)
    files = worktree.files
    assert git(files, "log", "--format=%H") == base

    shutil.rmtree(files / "folder")
    for name in ("file", "gone"):
        (files / name).unlink()
    (files / "file").mkdir()
    for name in ("a", "folder", "file/c", "-é *\n", "built"):
        (files / name).write_text("6")
    git(files, "commit", "--quiet", "--all", "--message", "Its own")
    Repo(files / "nested").commit({"d": ""})
    commit = worktree.commit(base, "Fix", "lorehouse", "a@example.com")
    assert worktree.paths(commit) == ["-é *\n", ".gitignore", "a", "file/c", "folder"]

    worktree.restore(base, but=["-é *\n"], of=commit)
    assert worktree.tracked() == ["-é *\n", *worktree.paths(base)]
    assert (files / "a").read_text() == "5" and (files / "built").exists()
    assert not (files / "nested").exists()
