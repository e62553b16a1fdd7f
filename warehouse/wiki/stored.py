"""A repository's wiki on disk: one file, replaced whole, that can always be made again."""

from datetime import datetime
from pathlib import Path

import msgspec

from warehouse.disk import write_atomically
from warehouse.integrity import sealed, unbroken
from warehouse.store.manifest import Manifest
from warehouse.store.source import SourceStore
from warehouse.wiki.documents import Link
from warehouse.wiki.model import WikiPage
from warehouse.wiki.wording import Claim
from warehouse.workspace import Workspace

WIKI_VERSION = 2  # Raise it when the same graph would give other pages.


class StoredPage(msgspec.Struct, frozen=True):
    inputs: str  # A digest of all that it was made from.
    page: WikiPage
    key_definitions: list[tuple[str, str]] = []  # What a model is shown: paths and keys.


class Summary(msgspec.Struct, frozen=True):
    inputs: str  # Of its page, when the model was asked.
    claims: list[Claim]


class StoredWiki(msgspec.Struct, frozen=True, kw_only=True):
    version: int = WIKI_VERSION
    graph: str  # The version of the repository's tables.
    built_at: datetime
    pages: dict[str, StoredPage]  # By slug, in reading order.
    home: dict[str, str]  # The slug of each source file's module.
    documents: list[Link]
    summaries: dict[str, Summary] = {}
    worded_for: str | None = None  # The `graph` at which a model last had its turn.

    def is_of(self, manifest: Manifest) -> bool:
        return (self.version, self.graph) == (WIKI_VERSION, manifest.version)


def load_wiki(workspace: Workspace, repo: str) -> StoredWiki | None:
    try:
        return msgspec.json.decode(unbroken(_file(workspace, repo).read_bytes()), type=StoredWiki)
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def save_wiki(workspace: Workspace, repo: str, wiki: StoredWiki) -> None:
    write_atomically(_file(workspace, repo), sealed(wiki))


def _file(workspace: Workspace, repo: str) -> Path:
    return SourceStore(workspace, repo).folder / "wiki.json"
