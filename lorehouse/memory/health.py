"""What `doctor` knows about memory."""

import os
import shutil

from connectors.git.notes import NoteHistory
from lorehouse.memory.mending import verify_history
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import Shelf
from lorehouse.memory.storage import notebook_of
from warehouse.errors import LorehouseError
from warehouse.memory.folder import NoteFolder
from warehouse.text.wording import counted
from warehouse.workspace import Workspace

_MOST_NAMED = 5


def has_memory(workspace: Workspace, repo: str) -> bool:
    shelf = Shelf(workspace, repo)
    return bool(shelf.code_folder) or shelf.history().root.exists()


def check_memory(workspace: Workspace, repo: str) -> str:
    """Says what there is, or raises what is wrong."""
    shelf, team = Shelf(workspace, repo), notebook_of(Place(workspace, repo))
    notebooks = {shelf.code_folder or str(team.folder.path): team}
    if not shelf.code_folder:
        verify_history(shelf)
        folders = (shelf.history(branch.name).folder for branch in shelf.branches())
        notebooks |= {str(each): shelf.notebook(NoteFolder(each)) for each in folders}
    problems = [
        (each.harmless, f"{folder}/{each.note}:{each.line}: {each.message}")
        for folder, notebook in notebooks.items()
        for each in notebook.problems(harmless=True)
    ]
    named = [message for _, message in sorted(problems)[:_MOST_NAMED]]
    if len(problems) > _MOST_NAMED:
        named.append(f"and {len(problems) - _MOST_NAMED:,} more")
    if edited := [] if shelf.code_folder else _edited(shelf.history()):
        # Notes are plain text, so damage that leaves them readable looks like this too.
        named.append(f"edited by hand: {', '.join(edited)} (`git diff` in {team.folder.path})")
    if not all(harmless for harmless, _ in problems):
        raise LorehouseError("; ".join(named))
    count = len(team.facts())
    return "; ".join([counted(count, "fact"), *named])


def _edited(history: NoteHistory) -> list[str]:
    if not history.head():
        return []
    listed = history.repository.read("diff", "--no-ext-diff", "--name-only", "-z", "HEAD", "--")
    return [name for name in os.fsdecode(listed).split("\0") if name][:_MOST_NAMED]


def discard_memory_cache(workspace: Workspace, repo: str) -> None:
    """The notes and their history stay."""
    shelf = Shelf(workspace, repo)
    if shelf.cache_dir.exists():
        with shelf.lock():
            shutil.rmtree(shelf.cache_dir, ignore_errors=True)
