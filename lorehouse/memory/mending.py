"""Mends a memory's notes from their history, and the history from the notes."""

from contextlib import suppress

from connectors.git.command import GitError
from connectors.git.notes import NoteHistory, contents, plain_files
from lorehouse.memory.shelves import Shelf
from warehouse.aside import move_aside, new_aside
from warehouse.disk import write_atomically
from warehouse.errors import DamagedError, finds_damage
from warehouse.memory.folder import NoteFolder
from warehouse.memory.note_names import is_note
from warehouse.text.decoding import NotTextError, decode
from warehouse.workspace import Workspace

_MAIN = "refs/heads/main"
_NEW_START = "Start again from the notes, as the history was damaged"


def verify_history(shelf: Shelf) -> None:
    history = shelf.history()
    if shelf.code_folder or not history.git_dir.exists():
        return
    with shelf.lock():
        if not history.repository.is_intact():
            raise DamagedError(f"{history.git_dir} is damaged: run `lorehouse doctor --repair`")


def mend_history(workspace: Workspace, repo: str) -> str | None:
    shelf = Shelf(workspace, repo)
    if not finds_damage(lambda: verify_history(shelf)):
        return None
    git_dir = shelf.history().git_dir
    with shelf.lock():
        for index in git_dir.glob("index*"):
            index.unlink()
        if (git_dir / _MAIN).exists():
            write_atomically(git_dir / "HEAD", f"ref: {_MAIN}\n".encode())
    if not finds_damage(lambda: verify_history(shelf)):
        return "git's index and HEAD were made again, and nothing is lost"
    with shelf.lock():
        aside = move_aside(workspace, f"{repo}-memory.git", git_dir)
        for history in _histories(shelf):
            history.prepare()
            history.commit("lorehouse", _NEW_START)
    return f"the notes are kept, but their history starts again; the old one is in {aside}"


def mend_notes(workspace: Workspace, repo: str) -> str | None:
    """Only those that are no longer text. Any other change may be a person's edit."""
    shelf, restored, aside = Shelf(workspace, repo), [], None
    if shelf.code_folder:
        return None
    with shelf.lock():
        for history in _histories(shelf):
            folder = NoteFolder(history.folder)
            for name, content in folder.files().items():
                if is_note(name) and not _is_text(content) and (last := _last_text(history, name)):
                    aside = aside or new_aside(workspace, f"{repo}-notes")
                    write_atomically(aside / history.folder.name / name, content)
                    folder.change({name: last})
                    restored.append(name)
    if not restored:
        return None
    return f"{', '.join(restored)} restored from the history; what was there is in {aside}"


def _histories(shelf: Shelf) -> list[NoteHistory]:
    every = [shelf.history(), *(shelf.history(branch.name) for branch in shelf.branches())]
    return [each for each in every if each.folder.exists()]


def _last_text(history: NoteHistory, name: str) -> bytes | None:
    """A later write of any fact commits the damage too, as if it were an edit."""
    repository = history.repository
    with suppress(GitError):
        listed = repository.read("--literal-pathspecs", "rev-list", history.ref, "--", name)
        for commit in listed.decode().split():
            content = contents(repository, plain_files(repository, commit), [name]).get(name)
            if content and _is_text(content):
                return content
    return None


def _is_text(content: bytes) -> bool:
    try:
        decode(content)
    except NotTextError:
        return False
    return True
