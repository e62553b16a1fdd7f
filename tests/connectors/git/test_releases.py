from connectors.git.releases import release_commit
from connectors.git.repository import Repository
from tests.support.git import Repo


def test_a_release_is_found_by_commit_or_tag_but_never_by_branch(tmp_path):
    repo = Repo(tmp_path / "shop")
    first, second = repo.commit(message="One"), repo.commit(message="Two")
    repo.git("tag", "--annotate", "--message", "Release", "v1.2.0", first)
    repo.git("tag", "@shop/web@1.2.0", second)
    repo.git("branch", "deadbeef")
    repository = Repository(repo.path)

    for release in (first, first[:8], "1.2.0", "shop@1.2.0+77", f"shop@9+{first[:7]}"):
        assert release_commit(repository, release, None) == first
    assert release_commit(repository, "@shop/web@1.2.0", None) == second
    assert release_commit(repository, "1.2.0", second) == second
    assert release_commit(repository, "1.2.0", "f" * 40) == first
    for release in (None, "main", "HEAD", "deadbeef", "v1.2.0^", ":/One", "--all", "a b\0"):
        assert release_commit(repository, release, release) is None
