"""Opens the notes of a place: the team's, or those of a paired worktree."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from connectors.git.command import one_line
from connectors.git.notes import NoteHistory, contents, plain_files
from connectors.git.repository import Repository
from connectors.repos import origin_of
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import branch_of, shelf_of
from warehouse.disk import write_atomically
from warehouse.errors import InputError, NotIndexedError
from warehouse.memory.facts import Author
from warehouse.memory.folder import NoteFolder
from warehouse.memory.note_names import is_safe
from warehouse.memory.notebook import Notebook
from warehouse.store.source import SourceStore

CODE_TRAILER = "Code-Commit"
BRANCH_TRAILER = "Memory-Branch"


def notebook_of(place: Place) -> Notebook:
    """Creates no notes or repository, and is empty if there are none."""
    shelf = shelf_of(place)
    inside = shelf.code_folder
    if inside is None:
        return shelf.notebook(NoteFolder(shelf.history(branch_of(place)).folder))
    if place.checkout:
        return shelf.notebook(NoteFolder(place.checkout.root, inside))
    return shelf.notebook(_indexed_copy(place, inside))


@contextmanager
def writing(place: Place, author: Author, message: str) -> Iterator[Notebook]:
    """One writer at a time. What it changed is then committed, and entered in the ledger."""
    shelf = shelf_of(place)
    with shelf.lock():
        if inside := shelf.code_folder:
            if place.checkout is None:
                raise InputError(
                    f"the memory of {place.repo} is in its {inside}/ folder, "
                    "so it can only be changed from a checkout"
                )
            yield notebook_of(place)
            return
        history = settled_history(place)
        try:
            yield notebook_of(place)
        finally:
            history.commit(author.name, ledger_message(place, message))


def settled_history(place: Place) -> NoteHistory:
    """With any edits by hand committed. The caller holds the shelf's lock."""
    history = shelf_of(place).history(branch_of(place))
    settle(history, ledger_message(place, "Record edits by hand"))
    return history


def settle(history: NoteHistory, message: str = "Record edits by hand") -> None:
    if not history.folder.exists():  # A branch's folder that has gone is not a deletion of facts.
        NoteFolder(history.folder).change(files_at(history.repository, history.head()))
    history.prepare()
    history.commit("unknown", message)


def ledger_message(place: Place, subject: str) -> str:
    """A commit is its own entry in the ledger, so the two cannot part or conflict."""
    trailers = {CODE_TRAILER: code_commit(place), BRANCH_TRAILER: branch_of(place)}
    lines = (f"{key}: {one_line(value)}" for key, value in trailers.items() if value)
    return "\n".join([one_line(subject)[:200] or "Change memory", "", *lines])


def code_commit(place: Place) -> str | None:
    if place.checkout:
        return place.checkout.head
    manifest = SourceStore(place.workspace, place.repo).published()
    return manifest.commit if manifest else None


def code_repository(place: Place) -> Repository:
    if place.checkout:
        return Repository(place.checkout.root)
    settings = place.workspace.settings().repo(place.repo)
    return origin_of(place.workspace, place.repo, settings).repository


def files_at(repository: Repository, commit: str | None, inside: str = "") -> dict[str, bytes]:
    files = plain_files(repository, commit, inside)
    return contents(repository, files, [name for name in files if is_safe(name)])


def replace_files(folder: NoteFolder, wanted: Mapping[str, bytes]) -> None:
    present = folder.files()
    names = sorted({*present, *wanted})
    folder.change(
        {name: wanted.get(name) for name in names if wanted.get(name) != present.get(name)}
    )


def _indexed_copy(place: Place, inside: str) -> NoteFolder:
    shelf = shelf_of(place)
    manifest = SourceStore(place.workspace, place.repo).published()
    if manifest is None:
        raise NotIndexedError(f"{place.repo} holds its own memory: run `lorehouse sync` to read it")
    folder, stamp = NoteFolder(shelf.cache_dir / "indexed"), shelf.cache_dir / "indexed.commit"
    wanted = f"{manifest.commit} {inside}".encode()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        with place.workspace.lock(f"_memory-copy.{place.repo}"):
            stamp.unlink(missing_ok=True)
            replace_files(folder, files_at(code_repository(place), manifest.commit, inside))
            write_atomically(stamp, wanted)
    return folder
