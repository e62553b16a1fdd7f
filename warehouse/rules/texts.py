"""Reads a rules file, or a file that a rule cites, even if the source's globs leave it out."""

from collections.abc import Callable

from warehouse.errors import InputError
from warehouse.repos.globs import path_filter
from warehouse.repos.tree import Tree
from warehouse.store.snapshot import Snapshot
from warehouse.text.decoding import NotTextError, decode


class UnreadableError(InputError):
    """The file is there, though not as text."""


def text_of(
    snapshot: Snapshot, source: str, path: str, open_tree: Callable[[], Tree | None] | None
) -> str | None:
    """`open_tree` gives the repository's files, and is called only for one that is left out."""
    rows = snapshot.rows(
        """select text, null from stored_files where source = $1 and path = $2 union all
           select null, reason from stored_skipped_files where source = $1 and path = $2""",
        [source, path],
    )
    for text, reason in rows:
        if text is None:
            raise UnreadableError(f"{path} cannot be read: {reason}")
        return str(text)
    if not open_tree or path_filter(snapshot.workspace.settings().repo(source))(path):
        return None
    if not (tree := open_tree()):
        return None
    entries = [each for each in tree.entries() if each.path == path]
    try:
        return next(map(decode, tree.read(entries)), None)
    except NotTextError as error:
        raise UnreadableError(f"{path} cannot be read: {error}") from None
