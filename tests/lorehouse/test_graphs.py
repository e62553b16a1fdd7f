"""The graph commands, on a real checkout: as indexed, at a commit, and on the working tree."""

import pytest

from tests.support.contents import tables_of
from tests.support.git import Repo
from tests.support.store_app import STORE_APP
from warehouse.repos import graph as graph_step

ORDERS = STORE_APP["store/orders.py"]


@pytest.fixture
def app(tmp_path, cli):
    repo = Repo(tmp_path / "app")
    repo.commit(STORE_APP, "Start")
    repo.commit(
        {"store/cron.py": None, "store/orders.py": ORDERS + "# End.\n"}, "Stop the cron job"
    )
    cli.index(repo.path)
    return repo


def callers(cli, app, name, *options):
    answer = cli.json("callers", name, *options, cwd=app.path)
    return {site["caller"] for site in answer["resolved"]}


def test_every_command_renders_as_text_json_and_mermaid(cli, app):
    for words, expected in {
        ("symbol", "forgotten"): "/open",
        ("callers", "clean_up"): "forgotten",
        ("callers", "total"): "total",
        ("callees", "forgotten"): "clean_up",
        ("routes",): "/staff/purge",
        ("tests-for", "purge"): "test_purge",
        ("trace", "forgotten", "purge"): "clean_up",
        ("trace", "--to", "purge", "--without", "require_admin"): "/late",
        ("impact", "store/orders.py"): "checked_first",
    }.items():
        assert expected in cli.ok(*words, cwd=app.path).out
        assert expected in str(cli.json(*words, cwd=app.path))
        chart = cli.ok(*words, "--format", "mermaid", cwd=app.path).out
        assert chart.startswith("flowchart LR\n")
        assert expected in chart


def test_bad_usage_gets_one_line(cli, app):
    for words in [
        ("callers", "nothing_like_it"),
        ("callers", "purge", "--at", "no-such-branch"),
        ("callers", "purge", "--at", "HEAD", "--worktree"),
        ("callers", "purge", "--repo", "other"),
        ("trace", "purge"),
        ("impact",),
        ("impact", "CODEOWNERS"),
    ]:
        result = cli.run(*words, cwd=app.path)
        assert (result.code, result.out) == (2, ""), words
        assert result.error
    assert "inside a checkout" in cli.run("callers", "purge", "--worktree").error


def test_any_commit_and_the_working_tree_can_be_asked_without_changing_the_index(
    cli, app, workspace
):
    indexed = tables_of(workspace)
    assert callers(cli, app, "clean_up") == {"forgotten"}
    assert callers(cli, app, "clean_up", "--at", "HEAD~1") == {"forgotten", "store/cron.py"}

    web = STORE_APP["store/web.py"].replace("    clean_up()\n", "    pass\n")
    app.write(
        {"store/web.py": web, "new.py": "import store.web\ndef job(): store.web.clean_up()\n"}
    )
    app.write(
        {".gitignore": "ignored.py", "ignored.py": "import store.web\nstore.web.clean_up()\n"}
    )
    assert callers(cli, app, "clean_up", "--worktree") == {"job"}
    app.write({"new.py": None, "tests/test_orders.py": None})
    assert callers(cli, app, "clean_up", "--worktree") == set()
    assert "test_purge" not in callers(cli, app, "purge", "--worktree")
    assert tables_of(workspace) == indexed


def test_a_working_tree_parses_each_edit_once(cli, app, monkeypatch):
    parsed, map_isolated = [], graph_step.map_isolated

    def spy(work, jobs, **options):
        jobs = list(jobs)
        parsed.extend(job.path for job in jobs if not job.known_facts)
        return map_isolated(work, jobs, **options)

    monkeypatch.setattr(graph_step, "map_isolated", spy)
    for name in ("a.py", "b.py"):
        app.write({name: f"from store.orders import purge\npurge('{name}')\n"})
        assert name in callers(cli, app, "purge", "--worktree")
        assert name in callers(cli, app, "purge", "--worktree")
    assert parsed == ["a.py", "b.py"]


def test_the_impact_of_a_diff_goes_by_symbol(cli, app):
    def impact(*options):
        return cli.json("impact", "--diff", *options, cwd=app.path)

    app.write({"store/orders.py": "# A comment.\n" + ORDERS.replace("return 0", "return (0)")})
    assert impact()["symbols"] == []

    app.git("checkout", "-qb", "feature")
    app.commit({"store/orders.py": ORDERS.replace("thing.erase()", "None"), "notes.txt": "New."})
    answer = impact("--base", "main")
    assert [each["name"] for each in answer["symbols"]] == ["purge_any"]
    assert [each["symbol"]["name"] for each in answer["tests"]["resolved"]] == ["test_purge_any"]
    assert answer["other_files"] == ["notes.txt"]

    app.write({"store/orders.py": ORDERS.replace("thing.erase()", "None").replace("LIMIT = 3", "")})
    answer = impact()
    assert [each["name"] for each in answer["removed"]] == ["LIMIT"]
    assert {"erase", "purge"} <= {each["symbol"]["name"] for each in answer["resolved"]}
    assert "LIMIT" in cli.ok("impact", "--diff", cwd=app.path).out


def test_history_follows_commits_and_force_pushes(cli, app):
    query = "select churn, last_author, owners from file_history where path = 'store/orders.py'"
    assert cli.rows(query) == [(2, "Ada", ["@shop/orders"])]

    app.git("reset", "--hard", "HEAD~1")
    app.commit(message="Change nothing")
    app.write({"store/orders.py": "", "CODEOWNERS": "* @new\n"})
    app.git("commit", "-am", "Empty the orders", "--author", "Grâce <g@example.com>")
    cli.ok("sync")
    assert cli.rows(query) == [(2, "Grâce", ["@new"])]
    subjects = cli.rows("select subject from commits where path = 'store/orders.py' order by 1")
    assert subjects == [("Empty the orders",), ("Start",)]


def test_a_sync_links_repositories_and_a_removal_unlinks_them(cli, app, tmp_path):
    app.commit({"pyproject.toml": ""})
    jobs = Repo(tmp_path / "jobs")
    jobs.commit({"nightly.py": "from store.web import clean_up\ndef nightly(): clean_up()\n"})
    cli.index(jobs.path)
    assert callers(cli, app, "clean_up") == {"forgotten", "nightly"}
    assert cli.json("doctor")["ok"]

    cli.ok("remove", "jobs")
    assert callers(cli, app, "clean_up") == {"forgotten"}
    assert cli.json("doctor")["ok"]


def test_what_is_not_found_gets_a_fitting_hint(cli, app):
    app.write({"store/new.py": "def brand_new(): ..."})
    for words, hint in {
        ("callers", "brand_new"): "add --worktree",
        ("tests-for", "store/nope.py"): "no file 'store/nope.py' in app\n",
        (
            "trace",
            "--to",
            "purge",
            "--without",
            "require_admni",
        ): "name; did you mean require_admin",
    }.items():
        assert hint in cli.run(*words, cwd=app.path).err


def test_impact_leaves_out_the_routes_of_tests_and_draws_what_can_be_read(cli, indexed):
    users = "".join(f"def user_{n}():\n    core()\n" for n in range(70))
    route = "import a, flask\napp = flask.Flask('x')\n@app.get('/x')\ndef x():\n    a.core()\n"
    indexed({"a.py": f"def core(): ...\n{users}", "tests/test_a.py": route})
    assert cli.json("impact", "core")["routes"] == []
    chart = cli.ok("impact", "core", "--format", "mermaid").out
    assert chart.count('["') <= 41
    assert f"Not drawn: {70 - chart.count('-->')} resolved" in chart
