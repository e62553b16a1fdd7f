import pytest

from lorehouse.fixing.model import Task
from lorehouse.fixing.run import fix_issue
from tests.support.fixing import APP, ISSUE, UNITTEST, ScriptedAgent, configure_fix, index
from tests.support.git import Repo


@pytest.fixture
def app(workspace, tmp_path):
    repo = Repo(tmp_path / "shop")
    repo.commit(APP)
    index(workspace, repo)
    configure_fix(workspace, repos={"shop": {"test": UNITTEST}})
    return repo


@pytest.fixture
def agent(workspace, tmp_path):
    agent = ScriptedAgent(tmp_path / "agent")
    configure_fix(workspace, agent=agent.command, attempts=2)
    return agent


@pytest.fixture
def fix(workspace, app):
    def run(brief="# The brief\n\nIt fails at `cart.py:2`.", **options):
        task = Task(ISSUE, "shop", app.git("rev-parse", "main"), brief)
        return fix_issue(workspace, task, **options)

    return run
