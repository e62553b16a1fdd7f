import os
import random
import sys
from datetime import UTC, datetime

import pytest

from connectors.git.command import GitError
from connectors.git.repository import Checkout, Repository, find_checkout
from tests.support.git import Repo, git


def files(path, commit="HEAD"):
    tree = Repository(path).tree(commit)
    entries = tree.entries()
    return dict(zip((entry.path for entry in entries), tree.read(entries), strict=True))


def snapshot(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*")}


def test_a_tree_holds_exactly_what_was_committed(repo):
    chance = random.Random(0)
    names = ["a b", 'q"uote', "new\nline", "t\tab", "-dash", "日本語", "d/e/ep", "back\\slash"]
    committed = {name: chance.randbytes(chance.randrange(300_000)) for name in names} | {"e": b""}
    commit = repo.commit(committed)
    repo.commit({"a b": None})
    repo.write({"e": "uncommitted"})
    assert files(repo.path, commit) == committed


@pytest.mark.skipif(sys.platform == "darwin", reason="The file system refuses such names")
def test_a_name_that_is_not_utf8_is_escaped(repo):
    repo.commit({os.fsdecode(b"caf\xe9"): "x"})
    assert files(repo.path) == {"caf\\xe9": b"x"}


def test_symlinks_and_submodules_are_told_from_files(repo):
    (repo.path / "link").symlink_to("file")
    commit = repo.commit({"file": "12345"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},module")
    repo.git("commit", "-m", "Add a submodule")
    entries = Repository(repo.path).tree("HEAD").entries()
    assert [(entry.kind, entry.size) for entry in entries] == [
        ("file", 5),
        ("symlink", 4),
        ("submodule", 0),
    ]


def test_more_than_a_pipe_holds_can_be_read_or_abandoned(repo):
    tree = Repository(repo.path).tree(repo.commit({"a": "x" * 100}))
    entries = tree.entries() * 10_000
    assert sum(map(len, tree.read(entries))) == 1_000_000
    contents = tree.read(entries)
    assert next(contents) == b"x" * 100
    contents.close()


@pytest.mark.parametrize("is_truncated", [False, True])
def test_a_lost_object_is_an_error_and_never_an_empty_file(repo, is_truncated):
    tree = Repository(repo.path).tree(repo.commit({"a.py": random.Random(0).randbytes(99_000)}))
    [entry] = tree.entries()
    stored = repo.path / ".git" / "objects" / entry.blob[:2] / entry.blob[2:]
    start = stored.read_bytes()[:50_000]
    stored.unlink()
    if is_truncated:
        stored.write_bytes(start)
    with pytest.raises(GitError, match=r"a\.py is missing"):
        list(tree.read([entry]))


def test_reading_a_partial_clone_downloads_nothing_into_it(repo, tmp_path):
    repo.commit({"a": "1"})
    repo.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", "--no-checkout", repo.path.as_uri(), "partial")
    before = snapshot(tmp_path / "partial")
    with pytest.raises(GitError, match="partial clone"):
        files(tmp_path / "partial")
    assert snapshot(tmp_path / "partial") == before


def test_revisions_resolve_to_commits(repo):
    first, second = repo.commit({"a": "1"}), repo.commit()
    repo.git("tag", "-a", "v1", "-m", "Release", first)
    resolve = Repository(repo.path).resolve
    assert [resolve("main"), resolve("v1"), resolve(first[:8])] == [second, first, first]
    for revision in ["", "nope", "--all", "^main", "v1..main", "main:a", "0" * 40, "a\0", "@{u}"]:
        assert resolve(revision) is None, revision


def test_a_revision_is_never_taken_for_an_option(repo, tmp_path):
    repo.commit()
    repository, option = Repository(repo.path), f"--output={tmp_path / 'written'}"
    assert repository.commits_ahead("main", option) is None
    with pytest.raises(GitError):
        repository.commit_time(option)
    with pytest.raises(GitError):
        repository.tree(option).entries()
    assert not (tmp_path / "written").exists()


def test_commits_ahead_counts_only_between_known_commits(repo):
    first, _, third = repo.commit(), repo.commit(), repo.commit()
    ahead = Repository(repo.path).commits_ahead
    assert [ahead(first, third), ahead(third, first), ahead("1" * 40, third)] == [2, 0, None]


def test_commit_time_is_the_committers(repo):
    commit = repo.commit()
    expected = datetime.fromisoformat(repo.git("log", "--format=%cI"))
    assert Repository(repo.path).commit_time(commit) == expected.astimezone(UTC)


def test_the_remote_url_prefers_origin_and_drops_credentials(repo):
    repository = Repository(repo.path)
    assert repository.remote_url() is None
    repo.git("remote", "add", "fork", "git@git.test:ada/shop.git")
    assert repository.remote_url() == "git@git.test:ada/shop.git"
    repo.git("remote", "add", "origin", "https://ci:pass@git.test/acme/shop.git")
    assert repository.remote_url() == "https://git.test/acme/shop.git"


def test_a_folder_is_not_mistaken_for_the_repository_around_it(repo):
    repo.commit({"folder/a": "1"})
    with pytest.raises(GitError, match="not a git repository"):
        Repository(repo.path / "folder").resolve("HEAD")


def test_a_checkout_is_found_from_any_folder_in_it(tmp_path):
    repo = Repo(tmp_path / "odd\nname")
    assert find_checkout(repo.path) == Checkout(repo.path, repo.path, None)
    commit = repo.commit({"src/a": "1"})
    assert find_checkout(repo.path / "src") == Checkout(repo.path, repo.path, commit)


def test_a_linked_worktree_knows_its_main_checkout(repo, tmp_path):
    first, _ = repo.commit({"a": "1"}), repo.commit({"a": "2"})
    repo.git("worktree", "add", str(tmp_path / "linked"), first)
    assert find_checkout(tmp_path / "linked") == Checkout(tmp_path / "linked", repo.path, first)
    assert files(tmp_path / "linked") == {"a": b"1"}


def test_other_places_are_no_checkout(repo, tmp_path):
    for place in (tmp_path, tmp_path / "absent", repo.path / ".git"):
        assert find_checkout(place) is None


def test_the_variables_of_a_hook_do_not_redirect_us(repo, tmp_path, monkeypatch):
    repo.commit({"a": "1"})
    other = Repo(tmp_path / "other").path / ".git"
    for name in ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY"):
        monkeypatch.setenv(name, str(other))
    assert find_checkout(repo.path).root == repo.path
    assert files(repo.path) == {"a": b"1"}


def test_reading_changes_nothing_and_runs_none_of_the_repositorys_code(repo, tmp_path, script):
    commit = repo.commit({"a": "1", ".gitattributes": "* filter=x diff=x"})
    for setting in ("core.fsmonitor", "core.pager", "filter.x.smudge", "diff.x.textconv"):
        repo.git("config", setting, str(script(f"touch {tmp_path}/ran")))
    before = snapshot(tmp_path)
    find_checkout(repo.path)
    files(repo.path)
    Repository(repo.path).commit_time(commit)
    Repository(repo.path).read("status")
    assert snapshot(tmp_path) == before
