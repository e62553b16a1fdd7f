"""What the current folder says about which repository the user means."""

from dataclasses import dataclass
from pathlib import Path

from connectors.git.origin import is_url
from connectors.git.repository import Checkout, Repository, find_checkout
from connectors.repos import origin_of
from lorehouse.memory.pairings import read_pairings
from warehouse.errors import LorehouseError
from warehouse.permalinks import web_url
from warehouse.store.source import SourceStore
from warehouse.text.wording import counted
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Here:
    checkout: Checkout
    source: str | None  # None until the repository is added.


def find_here(workspace: Workspace, folder: Path) -> Here | None:
    checkout = find_checkout(folder)
    if checkout and checkout.root != checkout.main_root and read_pairings(workspace):
        from lorehouse.memory.following import catch_up

        catch_up(workspace, checkout)  # Before anything is saved to the wrong memory.
    return Here(checkout, _source_of(workspace, checkout)) if checkout else None


def drift_note(workspace: Workspace, here: Here) -> str | None:
    """Say so if the checkout is not at the commit that answers come from."""
    head = here.checkout.head
    manifest = SourceStore(workspace, here.source).published() if here.source else None
    if not here.source or not manifest or not head or head == manifest.commit:
        return None
    if not manifest.commit:
        return f"{here.source} was empty when it was indexed: run `lorehouse sync`"
    ahead = Repository(here.checkout.root).commits_ahead(manifest.commit, head)
    distance = f"{counted(ahead, 'commit')} past" if ahead else "not at"
    indexed = f"{manifest.commit[:7]} on {manifest.branch or 'HEAD'}"
    note = f"this checkout is {distance} what is indexed ({indexed})"
    if _followed_head(workspace, here.source) == manifest.commit:
        return f"{note}; answers come from that branch"
    return f"{note}: run `lorehouse sync`"


def _followed_head(workspace: Workspace, source: str) -> str | None:
    """Unknown for a URL: a question never waits for the network."""
    settings = workspace.settings().repo(source)
    try:
        local = not is_url(settings.location)
        return origin_of(workspace, source, settings).head().commit if local else None
    except LorehouseError:
        return None


def _source_of(workspace: Workspace, checkout: Checkout) -> str | None:
    sources = workspace.settings().repos
    for name, settings in sources.items():
        if Path(settings.location) in (checkout.root, checkout.main_root):
            return name
    remote = Repository(checkout.root).remote_url() if sources else None
    same = (name for name, each in sources.items() if _identity(each.location) == _identity(remote))
    return next(same, None) if remote else None


def _identity(location: str | None) -> str | None:
    """The same for each way of writing one repository's address."""
    if location is None:
        return None
    return web_url(location) or location.removeprefix("file://").rstrip("/").removesuffix(".git")
