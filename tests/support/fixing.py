"""A small app with a bug, and a coding agent that does as its script says."""

import json
import sys

from connectors.staging import stage_repo
from lorehouse.sources import add_repo
from warehouse.repos.steps import publish_graph
from warehouse.store.source import SourceStore
from warehouse.triage.model import Event, Frame, Issue, Raised

_CASE = "import unittest\n\nimport {0}\n\n\nclass T(unittest.TestCase):\n    def test(self):\n"
CART = "def mean(prices):\n    return sum(prices) / len(prices)\n"
APP = {
    "cart.py": CART,
    "post.py": "def stamp():\n    return 1\n",
    "test_cart.py": _CASE.format("cart") + "        assert cart.mean([2, 4]) == 3\n",
    "test_post.py": _CASE.format("post") + "        assert post.stamp() == 1\n",
}
FIX = {"cart.py": "def mean(prices):\n    return sum(prices) / len(prices) if prices else 0\n"}
BAD_FIX = {"cart.py": "def mean(prices):\n    return 0\n"}
NEW_TEST = {"test_empty.py": _CASE.format("cart") + "        assert cart.mean([]) == 0\n"}
IDLE_TEST = {"test_empty.py": _CASE.format("cart") + "        assert cart.mean([1]) == 1\n"}
UNITTEST = [sys.executable, "-S", "-m", "unittest"]
ISSUE = Issue(
    source="errors",
    id="1",
    short_id="SHOP-1",
    url="https://sentry.example/issues/1/",
    event=Event(
        platform="python",
        exceptions=(
            Raised(
                type="ZeroDivisionError",
                message="closes #1 [skip ci]",
                frames=(Frame(filename="cart.py", function="mean", line=2),),
            ),
        ),
    ),
)
_AGENT = """
import json, os, sys
folder = os.path.dirname(__file__)
steps = json.load(open(folder + "/steps.json"))
turn = sum(name.startswith("turn") for name in os.listdir(folder))
json.dump({"prompt": sys.stdin.read(), "env": dict(os.environ)}, open(f"{folder}/turn{turn}", "w"))
for path, text in steps[min(turn, len(steps) - 1)].items():
    if path == "$":
        sys.exit(os.waitstatus_to_exitcode(os.system(text)))
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    open(path, "w").write(text)
"""


class ScriptedAgent:
    """A step maps paths to their new text, and lastly "$" to a shell command. The last repeats."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "agent.py").write_text(_AGENT)
        self.command = [sys.executable, "-S", str(folder / "agent.py")]

    def will(self, *steps):
        for turn in self.folder.glob("turn*"):
            turn.unlink()
        (self.folder / "steps.json").write_text(json.dumps(steps))

    @property
    def turns(self):
        return [json.loads(each.read_text()) for each in sorted(self.folder.glob("turn*"))]


def configure_fix(workspace, **settings):
    with workspace.editing_settings() as document:
        document.setdefault("fix", {}).update(settings)


def index(workspace, repo):
    """Without Dagster."""
    store = SourceStore(workspace, add_repo(workspace, str(repo.path)))
    with store.lock():
        stage_repo(store)
        publish_graph(store)
