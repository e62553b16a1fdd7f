"""The connector of a Drive source.

A sync commits the tree together with the feeds' tokens, and then fetches the documents that the
tree says are out of date. So it can be killed at any point.
"""

from collections.abc import Mapping

from connectors.drive.client import Drive
from connectors.drive.documents import Downloads, Tree, store_tree, stored_tree
from connectors.drive.feeds import OWN, Feeds, News, news_in
from connectors.drive.items import FOLDER, Change, File
from connectors.drive.tree import Walk
from connectors.http.client import SYSTEM_CLOCK, Clock
from connectors.http.errors import ServiceError
from warehouse.progress import Progress
from warehouse.settings.drive import DriveSettings
from warehouse.store.batches import committing
from warehouse.store.source import SourceStore

# The cursor's keys, besides those of the feeds.
_READER = "reader"  # Another account sees other files, and has other feeds.
_REPO = "repo"  # A commit ties the documents to it, so a change needs one.
_LISTED_AT = "listed_at"  # The last full listing.
_UNFETCHED = "unfetched"  # Present while some documents may be behind the tree.

_MOST_PASSED_OVER = 500  # Changes elsewhere, which each look reads again until a pull moves on.


class _HiddenError(ServiceError):
    """The folder cannot be seen, which is not the same as its being empty."""


def probe(settings: DriveSettings) -> str:
    return f"the folder {folder_name(settings)!r}"


def folder_name(settings: DriveSettings) -> str:
    with Drive(settings) as drive:
        root = _root(drive, settings)
    if root.trashed:
        raise ServiceError(f"the folder {root.item().name!r} is in the trash")
    return root.item().name


def has_news(store: SourceStore, clock: Clock = SYSTEM_CLOCK) -> bool:
    settings = store.workspace.settings().service(store.name, DriveSettings)
    cursor = _cursor(store)
    if _UNFETCHED in cursor or cursor.get(_REPO) != (settings.repo or ""):
        return True
    with Drive(settings, clock=clock) as drive:
        if _needs_listing(drive, cursor, settings, clock):
            return True
        root, changes = _root(drive, settings), Feeds(drive, cursor).read()
    if changes is None or len(changes) > _MOST_PASSED_OVER:
        return True
    return _news(root, changes, stored_tree(store)) is not None


def pull(store: SourceStore, progress: Progress, clock: Clock = SYSTEM_CLOCK) -> dict[str, int]:
    settings = store.workspace.settings().service(store.name, DriveSettings)
    with Drive(settings, patience=settings.wait_seconds, clock=clock, on_wait=progress) as drive:
        try:
            tree, removed = _update_tree(drive, store, settings, progress, clock)
        except _HiddenError:
            if _LISTED_AT in _cursor(store):  # The feed will not tell what happens meanwhile.
                with committing(store) as batch:
                    del batch.cursor[_LISTED_AT]
            raise
        downloads = Downloads(drive, store, progress)
        if _UNFETCHED in _cursor(store):
            downloads.run(tree)
            if downloads.is_complete:
                with committing(store) as batch:
                    del batch.cursor[_UNFETCHED]
        return {"documents": downloads.fetched, "removed": removed, "requests": drive.requests}


def _update_tree(
    drive: Drive, store: SourceStore, settings: DriveSettings, progress: Progress, clock: Clock
) -> tuple[Tree, int]:
    """The tree as it is now, and how many documents have left it."""
    root, cursor, old = _root(drive, settings), _cursor(store), stored_tree(store)
    feeds = Feeds(drive, cursor)
    changes = None if _needs_listing(drive, cursor, settings, clock) else feeds.read()
    if changes is None or root.id not in old or old[root.id].drive != root.drive_id:
        feeds, cursor = Feeds(drive, {}), {_LISTED_AT: str(clock.now())}
        feeds.follow(OWN)
        feeds.follow(root.drive_id)
        known: Tree = {}
        news: News | None = News()
    else:
        known, news = old, _news(root, changes, old)
    tree = {} if root.trashed else old
    if news and not root.trashed:
        feeds.confirm(news)
        tree = Walk(drive, feeds, known, news, progress).tree(root.item())
        if old.keys() - tree.keys():
            _root(drive, settings)  # Access that was lost midway would have listed as empty.
    with committing(store) as batch:
        batch.cursor.clear()
        batch.cursor.update(feeds.cursor({each.drive for each in tree.values()}))
        batch.cursor.update({_READER: drive.reader, _LISTED_AT: cursor[_LISTED_AT]})
        batch.cursor[_REPO] = settings.repo or ""
        if news or _UNFETCHED in cursor:
            batch.cursor[_UNFETCHED] = "some"
        removed = store_tree(batch.draft, old, tree) if news else 0
    if root.trashed:
        raise ServiceError(f"the folder {root.item().name!r} is in the trash, so it holds nothing")
    return tree, removed


def _news(root: File, changes: list[Change], known: Tree) -> News | None:
    """No feed speaks of the root when a folder above it is trashed."""
    if root.trashed or known.get(root.id) != root.item():
        return News({root.id: root.item()}, any_folder_changed=True)
    return news_in(changes, known)


def _root(drive: Drive, settings: DriveSettings) -> File:
    root = drive.file(settings.location, settings.resource_key or "")
    if not root:
        raise _HiddenError(
            f"Drive shows no folder {settings.location}: check the link, and share the folder "
            f"with {drive.address()} as a viewer"
        )
    if root.mime_type != FOLDER:
        raise ServiceError(f"{root.item().name!r} is not a folder: give the link to one")
    return root


def _cursor(store: SourceStore) -> Mapping[str, str]:
    manifest = store.published()
    return manifest.cursor if manifest else {}


def _needs_listing(
    drive: Drive, cursor: Mapping[str, str], settings: DriveSettings, clock: Clock
) -> bool:
    if cursor.get(_READER) != drive.reader or _LISTED_AT not in cursor:
        return True
    return not 0 <= clock.now() - float(cursor[_LISTED_AT]) < settings.reconcile_hours * 3600
