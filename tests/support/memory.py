"""A repository that has been indexed without Dagster, and facts about it."""

from datetime import UTC, datetime
from hashlib import sha256

from connectors.git.repository import Repository, find_checkout
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of, writing
from warehouse.memory.facts import Anchor, Author, Fact
from warehouse.repos.inputs import Revision
from warehouse.repos.steps import publish_graph, stage_files
from warehouse.store.source import SourceStore

ADA = Author("ada", "person")
AGENT = Author("claude", "agent")
MONDAY = datetime(2026, 1, 5, 9, tzinfo=UTC)


def added_place(workspace, repo, name="shop"):
    """The checkout of a `Repo`, as a source that has not been synced."""
    with workspace.editing_settings() as document:
        source = {"kind": "repo", "location": str(repo.path.resolve())}
        document.setdefault("sources", {}).setdefault(name, source)
    return Place(workspace, name, find_checkout(repo.path))


def indexed_place(workspace, repo, name="shop"):
    """The checkout of a `Repo`, with HEAD indexed. Call it again after a commit."""
    place = added_place(workspace, repo, name)
    head, store = place.checkout.head, SourceStore(workspace, name)
    with store.lock():
        tree = Repository(repo.path).tree(head)
        stage_files(store, workspace.settings().source(name), Revision("main", head), tree)
        publish_graph(store)
    return place


def make_fact(text, path=None, symbol="", **fields):
    """Kept, and by a person. Its anchor has no fingerprints."""
    defaults = {
        "id": sha256(f"{path} {symbol} {text!a}".encode()).hexdigest()[:12],
        "kind": "gotcha",
        "status": "kept",
        "author": ADA.name,
        "authority": ADA.authority,
        "confidence": 1.0,
        "created_at": MONDAY,
        "evidence": (Anchor(path, symbol),) if path else (),
    }
    return Fact(text=text, **defaults | fields)


def save(place, *facts):
    with writing(place, ADA, "Save facts") as notebook:
        notebook.put(facts)


def texts(place):
    return sorted(fact.text for fact in notebook_of(place).facts())
