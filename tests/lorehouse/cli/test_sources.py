import json

import pytest

from tests.support.cli import finish
from tests.support.git import Repo


def test_a_source_follows_the_branch_and_globs_that_it_was_added_with(cli, shop):
    shop.git("switch", "--create", "release")
    commit = shop.commit({"shop/tax.py": "RATE = 2\n"})
    shop.git("switch", "main")
    cli.index(shop.path, "--branch", "release", "--include", "*.py", "--exclude", "ship*")

    assert cli.rows("select path from files order by 1") == [("shop/billing.py",), ("shop/tax.py",)]
    [source] = cli.json("status")["sources"]
    assert (source["state"], source["branch"], source["commit"]) == ("ready", "release", commit)
    assert (source["counts"]["files"], source["counts"]["symbols"]) == (2, 2)
    shown = cli.ok("status").out
    assert f"release at {commit[:7]}, committed " in shown
    assert "2 files, 2 symbols" in shown


def test_repositories_of_one_name_become_two_sources(cli, shop, tmp_path):
    twin = Repo(tmp_path / "elsewhere" / "shop")
    names = [cli.json("add", "repo", repo.path)["name"] for repo in (shop, twin, shop)]
    assert names == ["shop", "shop-2", "shop"]
    assert "already named" in cli.run("add", "repo", twin.path, "--name", "shop").error


def test_removing_a_source_removes_all_of_it_and_nothing_else(cli, workspace, shop):
    cli.ok("add", "repo", shop.path.as_uri(), "--name", "mirrored")
    cli.index(shop.path)

    cli.ok("remove", "mirrored")

    assert [hit["source"] for hit in cli.json("search", "refunds")["results"]] == ["shop"]
    assert cli.rows("select distinct source from files") == [("shop",)]
    assert not workspace.mirror_dir("mirrored").exists()
    cli.ok("doctor")


def test_editing_the_settings_keeps_comments_and_stores_no_token(cli, workspace, shop, monkeypatch):
    workspace.settings_file.write_text("# Ours.\n")
    monkeypatch.setenv("SHOP_TOKEN", "opensesame")
    cli.ok("add", "repo", shop.path.as_uri(), "--token-env", "SHOP_TOKEN")
    settings = workspace.settings_file.read_text()
    assert settings.startswith("# Ours.\n")
    assert 'token_env = "SHOP_TOKEN"' in settings
    assert "opensesame" not in settings

    monkeypatch.delenv("SHOP_TOKEN")
    assert "$SHOP_TOKEN" in cli.run("sync").error


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("add repo nowhere", "neither a folder nor a git URL"),
        ("add repo .", "not a git repository"),
        ("add repo file://{shop}-typo", "does not appear to be a git repository"),
        ("add repo htps://127.0.0.1/shop", "not an https, http, ssh, git or file URL"),
        ("add repo https://me:hunter22@127.0.0.1/shop", "use --token-env"),
        ("add repo {shop}/shop", "is inside the repository"),
        ("add repo {shop} --branch nope", "no branch named 'nope'"),
        ("add repo {shop} --name ../up", "cannot name a source"),
        ("add repo {shop} --include \\", "bad glob"),
        ("add repo {shop} --token-env hunter22", "not the token itself"),
        ("remove nope", "no source is named 'nope'"),
        ("sync nope", "no source is named 'nope'"),
        ("status nope", "no source is named 'nope'"),
        ("ask why --repo nope", "no source is named 'nope'"),
        ("search why --repo nope --all", "not both"),
        ("sync", "no sources yet"),
    ],
)
def test_bad_input_gets_one_clear_line_and_exit_code_2(cli, workspace, shop, command, message):
    result = cli.run(*(word.format(shop=shop.path) for word in command.split()))
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.error
    assert "hunter22" not in result.error
    assert not workspace.settings().sources


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[sources.app\n", "line 1"),
        (b"sources = 3\n", "Expected `object`"),
        (b"[source.app]\n", "unknown field `source`"),
        (b'[sources.app]\nkind = "repo"\n', "[sources.app]: Object missing required field"),
        (b'[sources.app]\nkind = "repo"\nlocation = "/a"\ninclude = "*"\n', "include"),
        (b'[sources."../app"]\n', "cannot name a source"),
        (b"# caf\xe9\n", "not UTF-8"),
    ],
)
def test_broken_settings_get_one_clear_line_and_are_kept(cli, workspace, shop, content, message):
    workspace.settings_file.write_bytes(content)
    for words in (["status"], ["sync"], ["ask", "why"], ["sql", "select 1"], ["add", "repo", "."]):
        result = cli.run(*words, cwd=shop.path)
        assert (result.code, result.err.count("\n")) == (2, 1)
        assert str(workspace.settings_file) in result.error
        assert message in result.error
    assert workspace.settings_file.read_bytes() == content


@pytest.mark.parametrize(
    ("location", "message"),
    [("shop", "an absolute path"), ("https://me:hunter22@127.0.0.1/shop", "use token_env")],
)
def test_a_location_that_add_would_not_write_is_refused(cli, workspace, shop, location, message):
    workspace.settings_file.write_text(f'[sources.app]\nkind = "repo"\nlocation = "{location}"\n')
    assert message in cli.run("sync", cwd=shop.path.parent).error


def test_json_is_one_value_on_stdout_even_while_dagster_runs(cli, shop):
    result = finish(cli.start("ask", "refunds", "--json", cwd=shop.path))
    assert json.loads(result.out)["answered"] is True
    assert all(line.startswith("shop: ") for line in result.err.splitlines()), result.err
