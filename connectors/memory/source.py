"""The connector of a repository's memory. It reads the team's notes, and never a worktree's."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from connectors.git.notes import contents, plain_files
from connectors.git.repository import Repository
from connectors.repos import origin_of
from warehouse.memory.folder import NoteFolder
from warehouse.memory.note_names import is_note, is_safe
from warehouse.progress import Progress
from warehouse.repos.tree import TreeEntry
from warehouse.settings.sources import MemorySourceSettings
from warehouse.store.source import SourceStore

_CURSOR = "notes"


def probe(settings: MemorySourceSettings) -> str:
    return "filled by `lorehouse learn` and `remember`"


def has_news(store: SourceStore) -> bool:
    manifest = store.published()
    return not manifest or manifest.cursor.get(_CURSOR) != _Notes(store).stamp()


def pull(store: SourceStore, progress: Progress) -> dict[str, int]:
    from warehouse.memory.conflicts import rivals_among  # Looking for news needs none of these.
    from warehouse.memory.indexing import replace_memories
    from warehouse.memory.notebook import Notebook
    from warehouse.store.batches import committing

    progress("reading notes")
    notes = _Notes(store)
    stamp = notes.stamp()  # First, so that a note written meanwhile is news for the next sync.
    with notes.opened() as folder:
        notebook = Notebook(folder, store.folder / "notes")
        facts, problems = notebook.facts(), notebook.problems()
    with committing(store) as batch:
        changed = replace_memories(batch.draft, notes.repo, facts, rivals_among(facts, facts))
        batch.cursor[_CURSOR] = stamp
    return {"facts_changed": changed, "note_problems": len(problems)}


class _Notes:
    """In their own repository, or in a folder of the code as it was last indexed."""

    def __init__(self, store: SourceStore) -> None:
        self._workspace = workspace = store.workspace
        self._settings = workspace.settings()
        source = self._settings.service(store.name, MemorySourceSettings)
        self.repo = source.repo or source.location
        self._inside = self._settings.memory.of(self.repo).folder
        # Once the repository is removed its notes stay on the disk, but are no longer indexed.
        is_own = self.repo in self._settings.repos and not self._inside
        self._own = NoteFolder(workspace.memory_dir / self.repo) if is_own else None

    def stamp(self) -> str:
        """Reads no note."""
        if self._own:
            files = self._own.listing().items()
            marks = {name: f"{x.st_ctime_ns} {x.st_size} {x.st_ino}" for name, x in files}
        else:
            marks = {name: each.blob for name, each in self._committed().items()}
        return sha256(ascii(sorted(x for x in marks.items() if is_note(x[0]))).encode()).hexdigest()

    @contextmanager
    def opened(self) -> Iterator[NoteFolder]:
        if self._own:
            yield self._own
            return
        with TemporaryDirectory(prefix="lorehouse-") as scratch:
            folder, files = NoteFolder(Path(scratch)), self._committed()
            if names := [name for name in files if is_safe(name) and is_note(name)]:
                folder.change(contents(self._code(), files, names))
            yield folder

    def _committed(self) -> dict[str, TreeEntry]:
        manifest = SourceStore(self._workspace, self.repo).published() if self._inside else None
        return plain_files(self._code(), manifest.commit, self._inside or "") if manifest else {}

    def _code(self) -> Repository:
        return origin_of(self._workspace, self.repo, self._settings.repo(self.repo)).repository
