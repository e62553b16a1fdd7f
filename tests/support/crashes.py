"""A small shop that really crashes under sentry-sdk, in a repository that is indexed in process."""

import json
import subprocess
import sys

from connectors.sentry.events import read_event
from connectors.staging import stage_repo
from lorehouse.sources import add_repo
from warehouse.repos.steps import publish_graph
from warehouse.store.source import SourceStore

PRICES = """\
RATES = {"eu": 20, "us": 7}


def region_of(order):
    return order["region"].lower()


def tax(order):
    region = region_of(order)
    subtotal = sum(order["prices"])
    rate = RATES[region]
    return subtotal * rate / 100
"""
VIEWS = """\
from fastapi import FastAPI

from shop.prices import tax

app = FastAPI()


@app.post("/checkout")
def checkout(order):
    return {"tax": tax(order)}
"""
TEST = """\
from shop.prices import tax


def test_tax():
    assert tax({"region": "eu", "prices": [100]}) == 20
"""
FILES = {
    ".gitignore": "__pycache__\n",
    "CODEOWNERS": "src/shop/prices.py @example/payments\n",
    "src/shop/__init__.py": "",
    "src/shop/prices.py": PRICES,
    "src/shop/views.py": VIEWS,
    "tests/test_prices.py": TEST,
    "tests/test_other.py": "def test_other():\n    assert 1 + 1 == 2\n",
}
_CRASH = """
import json, sys, sentry_sdk
sentry_sdk.init(
    dsn="http://key@127.0.0.1:9/1",
    release=sys.argv[1],
    default_integrations=False,
    auto_enabling_integrations=False,
    send_client_reports=False,
    before_send=lambda event, hint: print(json.dumps(event, default=str)),
)
from shop.views import checkout
try:
    checkout({"region": "EU", "prices": [5]})
except Exception:
    sentry_sdk.capture_exception()
"""


def crash(repo, release):
    """The event that the checkout sends. `before_send` keeps it from leaving the process."""
    command = [sys.executable, "-c", _CRASH, release]
    done = subprocess.run(command, cwd=repo.path / "src", capture_output=True, check=True)
    return read_event(json.loads(done.stdout))


def index(workspace, folder):
    """Adds the repository if it is new, and returns its name."""
    is_known = folder.name in workspace.settings().sources
    store = SourceStore(workspace, folder.name if is_known else add_repo(workspace, str(folder)))
    with store.lock():
        stage_repo(store)
        publish_graph(store)
    return store.name
