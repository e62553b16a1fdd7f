"""Where under the workspace's `memory/` each thing is. A source's name never begins with a dot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from connectors.git.notes import NoteHistory
from lorehouse.memory.place import Place
from warehouse.errors import DamagedError
from warehouse.memory.folder import NoteFolder
from warehouse.memory.note_names import digest
from warehouse.memory.notebook import Notebook
from warehouse.settings import check_name
from warehouse.workspace import Workspace


class Branch(msgspec.Struct, frozen=True):
    name: str
    root: str  # Of the checkout that it is paired with.


@dataclass(frozen=True, slots=True)
class Shelf:
    """All that a workspace keeps of one repository's memory."""

    workspace: Workspace
    repo: str

    def __post_init__(self) -> None:
        check_name(self.repo)

    @property
    def code_folder(self) -> str | None:
        """Set if the notes are in the code repository."""
        return self.workspace.settings().memory.of(self.repo).folder

    @property
    def cache_dir(self) -> Path:
        return self.workspace.memory_dir / ".cache" / self.repo

    @contextmanager
    def lock(self) -> Iterator[None]:
        with self.workspace.lock(f"_memory.{self.repo}"):
            yield

    def history(self, branch: str | None = None) -> NoteHistory:
        root = self.workspace.memory_dir / self.repo
        if branch is None:
            return NoteHistory(root, root)
        folder = self.branch_file(branch).with_suffix("")
        return NoteHistory(root, folder, f"refs/private/{folder.name}")

    def notebook(self, folder: NoteFolder) -> Notebook:
        return Notebook(folder, self.index_file(folder))

    def index_file(self, folder: NoteFolder) -> Path:
        return self.cache_dir / digest(str(folder.path), 16)

    def branch_file(self, name: str) -> Path:
        return self._branches_dir / f"{digest(name, 16)}.json"

    def branches(self) -> list[Branch]:
        found = []
        for file in self._branches_dir.glob("*.json"):
            try:
                found.append(msgspec.json.decode(file.read_bytes(), type=Branch))
            except FileNotFoundError:
                continue
            except msgspec.DecodeError:
                # To skip it would send a worktree's private facts to the whole team.
                raise DamagedError(f"{file} is damaged: restore it, or delete it") from None
        return sorted(found, key=lambda branch: branch.name)

    @property
    def _branches_dir(self) -> Path:
        return self.workspace.memory_dir / ".branches" / self.repo


def shelf_of(place: Place) -> Shelf:
    return Shelf(place.workspace, place.repo)


def branch_of(place: Place) -> str | None:
    """The name of the private branch that this place reads and writes."""
    if place.checkout is None:
        return None
    root = str(place.checkout.root.resolve())
    return next((each.name for each in shelf_of(place).branches() if each.root == root), None)
