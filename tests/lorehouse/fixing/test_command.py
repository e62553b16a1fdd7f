import json

import pytest

from tests.support.fixing import BAD_FIX, NEW_TEST, configure_fix
from tests.support.sentry import crash


@pytest.fixture
def event(app, tmp_path):
    raw = crash(("cart.py", "mean", 2), type="ZeroDivisionError", release=app.git("rev-parse", "@"))
    (tmp_path / "event.json").write_text(json.dumps(raw))
    return tmp_path / "event.json"


def test_with_nobody_to_write_a_fix_it_prints_the_brief(cli, workspace, event):
    result = cli.ok("fix", event)
    assert "`cart.py:2`" in result.out and "set `agent`" in result.err
    assert cli.json("fix", event)["repo"] == "shop"
    assert "needs a fix" in cli.run("fix", event, "--open-pr").error
    assert not (workspace.home / "fixes").exists()


def test_an_unverified_fix_fails_the_command_and_shows_why(cli, workspace, agent, event):
    assert "`cart.py:2`" in cli.ok("fix", event, "--brief").out and not agent.turns
    configure_fix(workspace, attempts=1)
    agent.will(BAD_FIX | NEW_TEST)
    result = cli.run("fix", event)
    assert result.code == 1 and "AssertionError" in result.out and "not pushed" in result.out
    assert result.out.startswith("Not verified after 1 attempt: the selected tests failed")
