from tests.support.cli import Cli, finish
from tests.support.contents import tables_of
from tests.support.git import Repo
from warehouse.workspace import Workspace

FILES = 60


def commit_edition(repo, edition):
    """Every file changes, so a mix of two editions would show."""
    body = "def walrus_{0}_{1}():\n    return 'edition {0}'\n"
    files = {f"part{n}.py": body.format(edition, n) for n in range(FILES)}
    return repo.commit(files)


def edition_seen_by_readers(cli, editions):
    """Each reader must see the whole of one commit."""
    [(commit, files, symbols, prefixes)] = cli.rows(
        """select any_value(commit), count(distinct files.path), count(symbols.name),
                  list(distinct split_part(symbols.name, '_', 2))
           from sources, files left join symbols using (path)"""
    )
    assert (files, symbols, prefixes) == (FILES, FILES, [editions[commit]])

    hits = cli.json("search", "walrus", "--limit", FILES)["results"]
    assert len({hit["path"] for hit in hits}) == FILES
    assert len({hit["commit"] for hit in hits}) == 1
    assert all(hit["name"].split("_")[1] == editions[hit["commit"]] for hit in hits)

    cited = cli.json("ask", "walrus edition")["sources"]
    assert cited
    assert all(editions[each["commit"]] in each["quote"] for each in cited)

    [source] = cli.json("status")["sources"]
    assert source["last_error"] is None
    assert (source["counts"]["files"], source["counts"]["symbols"]) == (FILES, FILES)
    return editions[commit]


def test_readers_see_whole_commits_while_two_syncs_run_at_once(cli, tmp_path):
    repo = Repo(tmp_path / "app")
    editions = {commit_edition(repo, "alpha"): "alpha"}
    cli.index(repo.path)
    for edition in ("beta", "gamma"):
        editions[commit_edition(repo, edition)] = edition
        syncs = [cli.start("sync"), cli.start("sync")]
        try:
            while any(sync.poll() is None for sync in syncs):
                edition_seen_by_readers(cli, editions)
        finally:
            results = [finish(sync) for sync in syncs]
        assert [result.code for result in results] == [0, 0], results
        assert edition_seen_by_readers(cli, editions) == edition


def test_first_syncs_of_a_new_workspace_can_all_run_at_once(new_cli, shop, tmp_path):
    cli, alone = Cli(tmp_path / "new", cwd=tmp_path), new_cli()
    for each in (cli, alone):
        each.ok("add", "repo", shop.path)
        each.ok("add", "repo", shop.path.as_uri(), "--name", "mirrored")

    syncs = [cli.start("sync"), cli.start("sync", "mirrored", "shop")]
    alone.ok("sync")

    results = [finish(sync) for sync in syncs]
    assert [result.code for result in results] == [0, 0], results
    assert tables_of(Workspace(cli.home)) == tables_of(Workspace(alone.home))
    cli.ok("doctor")
