import pytest

from tests.support.git import Repo
from tests.support.samples import SHOP

QUESTION = "how is a declined payment retried?"


def test_ask_in_a_new_checkout_indexes_it_and_cites_a_permalink(cli, shop):
    shop.git("remote", "add", "origin", "git@github.com:example/shop.git")
    commit = shop.git("rev-parse", "HEAD")

    first = cli.ok("ask", QUESTION, cwd=shop.path / "shop")

    assert "\n[1] shop/billing.py:1-3  charge_card\n" in first.out
    assert f"https://github.com/example/shop/blob/{commit}/shop/billing.py#L1-L3\n" in first.out
    assert first.out.count("return order.total") == 1
    assert "shop: parsing" in first.err
    assert shop.git("status", "--porcelain", "--ignored") == ""
    again = cli.ok("ask", *QUESTION.split(), cwd=shop.path)
    assert (again.out, again.err) == (first.out, "")


def test_a_remote_added_later_gives_permalinks_after_the_next_sync(cli, shop):
    assert cli.json("ask", QUESTION, cwd=shop.path)["sources"][0]["url"] is None
    shop.git("remote", "add", "origin", "https://gitlab.com/example/team/shop.git")
    cli.ok("sync")
    cited = cli.json("ask", QUESTION)["sources"][0]
    page = f"https://gitlab.com/example/team/shop/-/blob/{cited['commit']}"
    assert cited["url"] == f"{page}/shop/billing.py#L1-3"
    assert cited["quote"] == SHOP["shop/billing.py"].rstrip()


def test_ask_says_when_the_checkout_has_moved_past_the_index(cli, shop):
    def notes():
        return cli.json("ask", QUESTION, cwd=shop.path)["notes"]

    assert notes() == []
    shop.commit()
    shop.commit()
    [note] = notes()
    assert "2 commits past what is indexed" in note
    assert note.endswith("run `lorehouse sync`")
    assert cli.ok("search", "card", cwd=shop.path).err == f"note: {note}\n"

    cli.ok("sync")
    assert notes() == []

    shop.git("switch", "--create", "feature")
    shop.commit()
    [note] = notes()
    assert note.endswith("on main); answers come from that branch")


def test_a_checkout_its_worktrees_and_its_clones_mean_their_own_source(cli, shop, tmp_path):
    other = Repo(tmp_path / "other")
    other.commit({"policy.md": "Refunds are rare.\n"})
    cli.ok("add", "repo", other.path)
    cli.index(shop.path)
    shop.git("worktree", "add", "--detach", str(tmp_path / "tree"))
    shop.git("clone", str(shop.path), str(tmp_path / "clone"))

    def searched(*options, cwd=None):
        return {
            hit["source"] for hit in cli.json("search", "refunds", *options, cwd=cwd)["results"]
        }

    for folder in (shop.path, tmp_path / "tree", tmp_path / "clone"):
        assert searched(cwd=folder) == {"shop"}
    assert searched("--repo", "other", cwd=shop.path) == {"other"}
    assert searched("--all", cwd=shop.path) == searched() == {"shop", "other"}


@pytest.mark.parametrize(
    "words", [["ask", "refunds"], ["search", "refunds"], ["sql", "from files"]]
)
def test_a_missing_index_is_never_reported_as_no_results(cli, shop, words):
    assert "add repo" in cli.run(*words).error
    cli.ok("add", "repo", shop.path)
    result = cli.run(*words)
    assert (result.code, result.out) == (1, "")
    assert "sync" in result.error


def test_an_exact_answer_is_followed_by_its_sources(cli, indexed):
    indexed({"a.py": "def ping():\n    pass\n\ndef pong():\n    ping()\n"})
    page = cli.json("ask", "who calls ping?")["sources"][0]["url"].removesuffix("#L1")

    assert cli.ok("ask", "who calls ping?", "--repo", "app").out == (
        "`ping` [1] is called from one place:\n- `pong` at `a.py:5` [2]\n\n"
        f"[1] a.py:1  ping\n    {page}#L1\n[2] a.py:5  pong\n    {page}#L5\n"
    )
    assert "known: app" in cli.run("ask", "who calls ping?", "--repo", "ap").error


def test_further_passages_are_quoted_under_their_sources(cli, indexed):
    indexed({"a.md": "Refunds take a day.\n", "b.md": "Refunds take a week.\n"})
    out = cli.ok("ask", "refunds").out
    assert (out.count("take a day"), out.count("take a week")) == (1, 1)


def test_not_knowing_is_an_answer(cli, indexed):
    indexed(SHOP)
    assert "found nothing" in cli.ok("ask", "zeppelin ballast").out
    assert "Nothing matches" in cli.ok("search", "zeppelin").out


def test_sql_prints_a_table_or_a_list_of_objects(cli, indexed):
    indexed(SHOP)
    query = "select name, line, line * 1.5 as scaled from symbols where kind = 'method'"
    assert cli.ok("sql", query).out == "name   line  scaled\nweigh  2     3.0\n"
    assert cli.json("sql", query) == [{"name": "weigh", "line": 2, "scaled": 3.0}]
