import random
import shutil

import pytest

from connectors.git.command import GitError
from connectors.git.origin import Head, Origin
from tests.support.git import git
from warehouse.errors import InputError


@pytest.fixture(params=["path", "url"])
def location(request, repo):
    return str(repo.path) if request.param == "path" else repo.path.as_uri()


def test_any_sequence_of_commits_and_force_pushes_is_followed(repo, location, mirror):
    chance, origin = random.Random(0), Origin(location, mirror)
    root = repo.commit()
    for step in range(8):
        if chance.random() < 0.5:
            repo.git("reset", "--hard", root)
        commit = repo.commit({"a": str(step)})
        assert origin.head() == origin.fetch() == origin.fetch() == Head("main", commit)
        tree = origin.repository.tree(commit)
        assert list(tree.read(tree.entries())) == [str(step).encode()]


def test_an_empty_repository_has_no_commit_until_it_gets_one(repo, location, mirror):
    origin = Origin(location, mirror)
    assert origin.fetch().commit is None
    assert origin.repository.resolve("HEAD") is None
    commit = repo.commit()
    assert origin.fetch() == Head("main", commit)


def test_a_named_branch_is_followed_and_not_a_tag_of_that_name(repo, location, mirror):
    repo.git("tag", "release/1", repo.commit())
    repo.git("switch", "-c", "release/1")
    commit = repo.commit()
    repo.git("switch", "main")
    assert Origin(location, mirror, "release/1").fetch() == Head("release/1", commit)


@pytest.mark.parametrize("branch", ["nope", "--upload-pack=false", "*", "main~0", "a\nb"])
def test_an_unknown_branch_is_bad_input(repo, location, mirror, branch):
    repo.commit()
    with pytest.raises(InputError, match="has no branch named"):
        Origin(location, mirror, branch).fetch()


@pytest.mark.parametrize("name", ["absent", "repo/folder", "repo/folder/file"])
def test_a_path_that_is_no_repository_is_bad_input(repo, tmp_path, mirror, name):
    repo.commit({"folder/file": "1"})
    with pytest.raises(InputError, match="is not a git repository"):
        Origin(str(tmp_path / name), mirror).head()


def test_only_fetching_a_url_makes_a_mirror(repo, mirror):
    repo.commit()
    Origin(str(repo.path), mirror).fetch()
    origin = Origin(repo.path.as_uri(), mirror)
    origin.head()
    assert not mirror.parent.exists()
    origin.fetch()
    assert list(mirror.parent.iterdir()) == [mirror]
    assert origin.repository.remote_url() == repo.path.as_uri()


def test_a_checkout_is_indexed_at_its_default_branch_whatever_is_checked_out(repo, mirror):
    commit = repo.commit()
    repo.git("switch", "-c", "feature")
    newer = repo.commit()
    origin = Origin(str(repo.path), mirror)
    assert origin.head() == Head("main", commit)
    repo.git("branch", "-m", "main", "master")
    assert origin.head() == Head("master", commit)
    repo.git("branch", "-D", "master")
    assert origin.head() == Head("feature", newer)
    repo.git("switch", "--detach")
    assert origin.head() == Head(None, newer)


def test_a_clone_follows_the_branch_that_its_origin_names(repo, tmp_path, mirror):
    repo.git("switch", "-c", "trunk")
    pushed, clone = repo.commit(), tmp_path / "clone"
    git(tmp_path, "clone", str(repo.path), "clone")
    git(clone, "commit", "--allow-empty", "-m", "Local work")
    git(clone, "switch", "-c", "main")
    origin = Origin(str(clone), mirror)
    assert origin.head() == Head("trunk", git(clone, "rev-parse", "trunk"))
    git(clone, "branch", "-D", "trunk")
    assert origin.head() == Head("trunk", pushed)


def test_a_bare_repository_follows_its_head(repo, tmp_path, mirror):
    repo.commit()
    repo.git("switch", "-c", "trunk")
    commit = repo.commit()
    git(tmp_path, "clone", "--bare", str(repo.path), "bare.git")
    assert Origin(str(tmp_path / "bare.git"), mirror).head() == Head("trunk", commit)


def test_a_remotes_new_default_branch_is_followed(repo, mirror):
    origin = Origin(repo.path.as_uri(), mirror)
    for branch in ("release", "release/2", "main"):
        repo.git("branch", "-m", branch)
        commit = repo.commit()
        assert origin.fetch() == Head(branch, commit)
    repo.git("switch", "--detach")
    commit = repo.commit()
    assert origin.fetch() == Head(None, commit)
    repo.git("symbolic-ref", "HEAD", "refs/heads/never-pushed")
    assert origin.fetch().branch == "main"


def test_shallow_and_sha256_remotes_are_mirrored(tmp_path, mirror):
    git(tmp_path, "init", "--object-format=sha256", "full")
    for _ in range(2):
        git(tmp_path / "full", "commit", "--allow-empty", "-m", "Change")
    git(tmp_path, "clone", "--depth=1", (tmp_path / "full").as_uri(), "shallow")
    head = Origin((tmp_path / "shallow").as_uri(), mirror).fetch()
    assert head.commit == git(tmp_path / "full", "rev-parse", "HEAD")


def test_stale_locks_are_cleared_without_starting_over(repo, mirror):
    origin = Origin(repo.path.as_uri(), mirror)
    repo.commit()
    origin.fetch()
    for name in ("HEAD.lock", "refs/heads/main.lock", "packed-refs.lock", "kept"):
        (mirror / name).touch()
    commit = repo.commit()
    assert origin.fetch().commit == commit
    assert (mirror / "kept").exists()


@pytest.mark.parametrize("part", ["HEAD", "config", "objects", "refs", "refs/heads/main"])
def test_a_damaged_mirror_is_replaced(repo, mirror, part):
    origin = Origin(repo.path.as_uri(), mirror)
    repo.commit({"a": "1"})
    origin.fetch()
    if (mirror / part).is_dir():
        shutil.rmtree(mirror / part)
    else:
        (mirror / part).write_text("[garbage")
    commit = repo.commit()
    assert origin.fetch().commit == commit
    git(mirror, "fsck")


def test_a_remote_that_has_gone_leaves_the_mirror_readable(repo, mirror):
    origin, commit = Origin(repo.path.as_uri(), mirror), repo.commit()
    origin.fetch()
    shutil.rmtree(repo.path)
    with pytest.raises(GitError, match=r"^Cannot fetch file:.* to be a git repository$"):
        origin.fetch()
    assert origin.repository.resolve("main") == commit
