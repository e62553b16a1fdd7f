import pytest

from tests.support.api import api_client
from tests.support.cli import Cli
from tests.support.samples import SHOP
from tests.support.selecting import BROKEN_CART, indexed_project
from warehouse.tokens import create_token


@pytest.fixture
def project(workspace, tmp_path):
    project = indexed_project(workspace, tmp_path / "shop")
    project.commit(BROKEN_CART | {"tests/test_new.py": b"# caf\xe9\ndef test_it():\n    pass\n"})
    return project


def select(api, project, diff=None, **parameters):
    if diff is None:
        diff = f"{project.git('diff', '--binary', 'main')}\n".encode(errors="surrogateescape")
    parameters = {"base": project.git("rev-parse", "main"), **parameters}
    return api.post("/v1/select", params=parameters, content=diff)


def test_a_diff_selects_what_the_command_line_does(workspace, project):
    api, cli = api_client(workspace), Cli(workspace.home, project.path)
    assert select(api, project).json() == cli.json("select", "--base", "main")
    patch = {
        "base": project.git("rev-parse", "main"),
        "diff": project.git("diff", "main", "cart.py") + "\n",
    }
    assert "test_cart.py" in api.post("/v1/select", json=patch).json()["tests"][0]["id"]
    options = ("select", "--base", "main", "--format", "pytest", "--shard")
    shards = [select(api, project, format="pytest", shard=x).text for x in ("1/2", "2/2")]
    assert shards == [cli.ok(*options, each).out for each in ("1/2", "2/2")]
    assert "tests/test_new.py" in "".join(shards)
    fewer = select(api, project, ignore="tests/test_new.py").json()
    assert fewer == cli.json("select", "--base", "main", "--ignore", "tests/test_new.py")
    assert [each["id"].partition("::")[0] for each in fewer["tests"]] == ["tests/test_cart.py"]


def test_pytests_settings_are_read_as_the_diff_leaves_them(workspace, project):
    project.commit({"pytest.ini": "[pytest]\naddopts = --ignore=tests/test_post.py\n"})
    options = ("select", "--base", "main", "--format", "pytest", "--budget", "1s")
    work = Cli(workspace.home, project.path).json(*options)
    assert [each["id"] for each in work["left_out"]] == ["tests/test_new.py"]
    api = api_client(workspace)
    assert "1 of 2" in select(api, project, format="pytest", budget="1s", jobs=1).text


def test_a_request_that_cannot_be_followed_is_never_an_empty_selection(workspace, project):
    api = api_client(workspace)
    stale = "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-a\n+b\n"
    for reply in (select(api, project, stale), select(api, project, base="f" * 40, shard="1/2")):
        assert reply.json()["all"]
    for reply in (
        select(api, project, stale.replace("\n", "")),
        select(api, project, '{"diff": ""}'),
        select(api, project, base="--output=x"),
        select(api, project, format="pytest", folder="typo"),
        select(api, project, jobs=2),
        select(api, project, shard="3/2"),
    ):
        assert reply.status_code == 400, reply.text


def test_a_token_selects_only_from_what_it_may_see(workspace, project, indexed, tmp_path):
    report = tmp_path / "junit.xml"
    case = '<testcase classname="tests.test_cart" name="test_total" time="7"/>'
    report.write_text(f"<testsuite>{case}</testsuite>")
    Cli(workspace.home, project.path).ok("record", "--commit", "main", "--junit", report)
    indexed(SHOP, "other")

    assert select(api_client(workspace), project).status_code == 400
    assert select(api_client(workspace), project, repo="shop").json()["seconds"]
    own = api_client(workspace, create_token(workspace, "own", ["shop"]))
    assert select(own, project).json()["seconds"]
    other = api_client(workspace, create_token(workspace, "other", ["other"]))
    assert select(other, project, repo="shop").status_code == 404
