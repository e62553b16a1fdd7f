"""An indexed repository whose pull requests are on a GitHub, with their commits in its remote."""

import time

from connectors.staging import stage_repo
from lorehouse.memory.place import Place
from lorehouse.review.github.reviewing import review_pull
from lorehouse.review.github.target import Target
from lorehouse.sources import add_repo
from tests.support.git import Repo, git
from tests.support.services import TOKEN_ENV
from warehouse.repos.steps import publish_graph
from warehouse.store.source import SourceStore

PRICES = (
    "def total(prices):\n    return sum(prices)\n\n\ndef label(price):\n    return str(price)\n"
)
FILES = {
    "pyproject.toml": '[project]\nname = "prices"\n',
    "prices.py": PRICES,
    "cart.py": "from prices import total\n\n\ndef checkout(items):\n    return total(items)\n",
}
BREAKING = {"prices.py": PRICES.replace("total(prices)", "total(prices, tax)")}
NEW_CALL = {"till.py": "from prices import total\n\n\ndef ring(items):\n    return total(items)\n"}


def index(workspace, location, name="shop", **options):
    store = SourceStore(workspace, add_repo(workspace, str(location), name=name, **options))
    with store.lock():
        stage_repo(store)
        publish_graph(store)


def configure(workspace, api_url, **review):
    """Returns the target of the GitHub source "hub", which is about "shop"."""
    source = {"kind": "github", "location": "acme/shop", "repo": "shop", "api_url": api_url}
    with workspace.editing_settings() as document:
        document["sources"]["hub"] = source | {"token_env": TOKEN_ENV, "review": review}
    return Target(Place(workspace, "shop"), workspace.settings().source("hub"))


class Project:
    def __init__(self, workspace, github, folder):
        self.workspace, self.github = workspace, github
        self.remote, self.checkout = Repo(folder / "remote"), folder / "checkout"
        self.remote.commit(FILES)
        git(folder, "clone", "--quiet", self.remote.path.as_uri(), "checkout")
        index(workspace, self.checkout)
        github.time.now = time.time() - 86_400  # Older decisions would have faded.
        github.permissions["member"] = "write"
        self.configure()
        self.verify_within(0)  # Each review would start workers.

    def verify_within(self, seconds):
        with self.workspace.editing_settings() as document:
            document["review"] = {"verify_seconds": seconds}

    def configure(self, **review):
        self.target = configure(self.workspace, self.github.url, **review)

    def open(self, files, start="main", **fields):
        """Its commits are on no branch, like a fork's."""
        pull = self.github.add_pull(**fields)
        pull["head"]["sha"] = start
        self.push(pull, files)
        return pull

    def push(self, pull, files):
        self.remote.git("checkout", "--quiet", "--detach", pull["head"]["sha"])
        pull["head"]["sha"] = commit = self.remote.commit(files)
        self.remote.git("update-ref", f"refs/pull/{pull['number']}/head", commit)
        self.remote.git("checkout", "--quiet", "main")
        pull["updated_at"] = self.github.time.tick()

    def say(self, pull, body, login="member", **fields):
        return self.github.remark(pull, body, **{"user": {"login": login}} | fields)

    def review(self, pull, **options):
        return review_pull(self.target, pull["number"], **options)

    def ours(self, pull, area="issues"):
        comments = pull[f"_{area}/comments"]
        return [each for each in comments if each["user"]["login"] == self.github.login]

    def summary(self, pull):
        [body] = [x["body"] for x in self.ours(pull) if "### lorehouse review" in x["body"]]
        return body

    def writes(self):
        return [(x.method, x.path) for x in self.github.requests if x.method != "GET"]


def broken_caller(outcome):
    [found] = [each for each in outcome.review.findings if each.rule == "broken-caller"]
    return found
