"""Choosing where a repository's memory is kept, and sharing it through a remote."""

import os
import re
from pathlib import Path

import msgspec

from connectors.git.command import GitError
from connectors.git.notes import NoteHistory, plain_files
from connectors.git.pushing import WritableRemote
from connectors.git.urls import has_credentials, is_url
from lorehouse.memory.merges import Merged, merge_into
from lorehouse.memory.place import Place
from lorehouse.memory.shelves import branch_of, shelf_of
from lorehouse.memory.storage import CODE_TRAILER, ledger_message, notebook_of, settled_history
from warehouse.errors import InputError
from warehouse.memory.folder import NoteFolder
from warehouse.memory.merging import merge_files
from warehouse.memory.note_names import FINDINGS, is_note
from warehouse.settings.memory import RepoMemorySettings
from warehouse.text.wording import counted

_FETCHED = "refs/shared/remote"
_PUSH_ATTEMPTS = 5
_NOT_CODE = re.compile(r"\..*|LICEN[CS]E.*|.*\.md")


class Location(msgspec.Struct, frozen=True, kw_only=True):
    repo: str
    path: str | None  # Of the notes. None if they are in the code, and there is no checkout.
    folder: str | None  # Set if they are in the code repository.
    remote: str | None
    private_branch: str | None
    facts: int


class Shared(msgspec.Struct, frozen=True):
    repo: str
    remote: str
    received: Merged
    sent: int | None = None  # Commits. None for a pull.


def locate_memory(place: Place) -> Location:
    settings, notebook = place.workspace.settings().memory.of(place.repo), notebook_of(place)
    return Location(
        repo=place.repo,
        path=None if settings.folder and not place.checkout else str(notebook.folder.path),
        folder=settings.folder,
        remote=settings.remote,
        private_branch=branch_of(place),
        facts=len(notebook.facts()),
    )


def location_text(found: Location) -> str:
    lines = [f"{found.repo} has {counted(found.facts, 'fact')}."]
    lines.append(f"Notes: {found.path or f'{found.folder}/ of the indexed commit, read-only'}")
    if found.folder:
        lines.append("They are in the code repository: commit and push them with the code.")
    elif found.remote:
        lines.append(f"Remote: {found.remote}")
    else:
        lines.append("They are not shared: see `lorehouse memory init --help`.")
    if found.private_branch:
        lines.append(f"This checkout has the private branch {found.private_branch}.")
    return "\n".join(lines)


def set_up_memory(
    place: Place,
    *,
    folder: str | None = None,
    remote: str | None = None,
    branch: str = "main",
    token_env: str | None = None,
) -> Location:
    """Notes that exist are copied to the new place, and a remote's are pulled."""
    wanted = _settings(folder, remote, branch, token_env)
    if wanted.remote:
        _remote(wanted).refs(branches_only=True)
    shelf = shelf_of(place)
    with shelf.lock():
        if wanted.folder != shelf.code_folder:
            _copy_notes(place, wanted.folder)
        if not wanted.folder:
            history = settled_history(Place(place.workspace, place.repo))
            if wanted.remote:
                _fetch(history, wanted)  # Refuses a remote that holds code, before it is saved.
        with place.workspace.editing_settings() as document:
            repos = document.setdefault("memory", {}).setdefault("repos", {})
            repos[place.repo] = msgspec.to_builtins(wanted)
    if wanted.remote:
        pull_memory(place)
    return locate_memory(place)


def pull_memory(place: Place) -> Shared:
    settings = _shared_settings(place)
    with place.workspace.lock(f"_memory-sharing.{place.repo}"):
        return Shared(place.repo, settings.remote or "", _pull(place, settings)[0])


def push_memory(place: Place) -> Shared:
    """Pulls first, and again if someone else pushes meanwhile. Private branches stay here."""
    settings, history = _shared_settings(place), shelf_of(place).history()
    remote, received, attempts = _remote(settings), Merged(), 0
    with place.workspace.lock(f"_memory-sharing.{place.repo}"):
        while True:
            merged, theirs = _pull(place, settings)
            received, head, attempts = received + merged, history.head(), attempts + 1
            if head is None or head == theirs:
                return Shared(place.repo, settings.remote or "", received, 0)
            try:
                remote.push(head, settings.branch, out_of=history.git_dir)
            except GitError:
                if attempts == _PUSH_ATTEMPTS or _fetch(history, settings) == theirs:
                    raise
                continue
            span = [head, f"^{theirs}"] if theirs else [head]
            sent = int(history.repository.read("rev-list", "--count", *span))
            return Shared(place.repo, settings.remote or "", received, sent)


def shared_text(shared: Shared) -> str:
    lines = [f"Pulled from {shared.remote}: {shared.received.describe()}."]
    if shared.received.contradictions:
        lines.append("Facts that disagree are withheld: see `lorehouse memory status`.")
    if shared.sent:
        lines.append(f"Pushed {counted(shared.sent, 'commit')}.")
    elif shared.sent == 0:
        lines.append("Nothing to push.")
    return "\n".join(lines)


def _settings(
    folder: str | None, remote: str | None, branch: str, token_env: str | None
) -> RepoMemorySettings:
    if remote is None and (token_env or branch != "main"):
        raise InputError("--branch and --token-env are about a remote: give --remote too")
    if token_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", token_env):
        raise InputError("--token-env takes a variable's name in capitals, not the token itself")
    if remote is not None and not is_url(remote):
        remote = str(Path(remote).expanduser().resolve())
    folder = folder and folder.removeprefix("./").rstrip("/")
    given = {"folder": folder, "remote": remote, "branch": branch, "token_env": token_env}
    try:
        return msgspec.convert(given, RepoMemorySettings)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`--")) from None


def _copy_notes(place: Place, inside: str | None) -> None:
    shelf = shelf_of(place)
    if place.checkout is None:
        raise InputError(f"to move its memory, run this inside a checkout of {place.repo}")
    if branches := shelf.branches():
        raise InputError(f"merge or discard the memory branch {branches[0].name} first")
    if inside:
        target = NoteFolder(place.checkout.root, inside)
    else:
        target = NoteFolder(settled_history(place).folder)
    present = target.files()
    has_notes = any(is_note(n) and re.search(rb"(?m)^format: \d", present[n]) for n in present)
    has_notes |= any(name.startswith(f"{FINDINGS}/") for name in present)
    if inside and not has_notes and present.keys() - {"README.md", ".gitkeep"}:
        raise InputError(f"{inside}/ already holds other files: choose a folder for memory alone")
    target.change(merge_files({}, present, notebook_of(place).folder.files()))
    target.path.mkdir(parents=True, exist_ok=True)
    if not inside:
        shelf.history().commit("lorehouse", ledger_message(place, "Copy notes from the code"))


def _shared_settings(place: Place) -> RepoMemorySettings:
    settings = place.workspace.settings().memory.of(place.repo)
    if settings.folder:
        raise InputError(
            f"the memory of {place.repo} is in its {settings.folder}/ folder: "
            "share it with git, as you do the code"
        )
    if not settings.remote:
        raise InputError("memory has no remote: set one with `lorehouse memory init --remote URL`")
    return settings


def _remote(settings: RepoMemorySettings) -> WritableRemote:
    url = settings.remote or ""
    token = os.environ.get(settings.token_env, "").strip() if settings.token_env else None
    if token == "":
        raise InputError(f"${settings.token_env} should hold the remote's token, but is not set")
    if has_credentials(url):
        raise InputError("the URL holds a password or token: leave it out and use --token-env")
    if not is_url(url) and not Path(url).is_absolute():
        raise InputError("the remote of a memory must be a URL or an absolute path")
    return WritableRemote(url if is_url(url) else Path(url).as_uri(), token)


def _pull(place: Place, settings: RepoMemorySettings) -> tuple[Merged, str | None]:
    """Also returns the remote's commit. No writer waits for the network."""
    shelf, team = shelf_of(place), Place(place.workspace, place.repo)
    with shelf.lock():
        shelf.history().prepare()
    theirs = _fetch(shelf.history(), settings)
    with shelf.lock():
        place = team if branch_of(place) else place
        message = ledger_message(place, "Merge the remote's memory")
        return merge_into(shelf, settled_history(place), theirs, message), theirs


def _fetch(history: NoteHistory, settings: RepoMemorySettings) -> str | None:
    remote, ref = _remote(settings), f"refs/heads/{settings.branch}"
    if ref not in remote.refs(branches_only=True):
        return None
    remote.fetch(f"+{ref}:{_FETCHED}", into=history.git_dir)
    theirs = history.repository.resolve(_FETCHED)
    if theirs and not history.fork(theirs) and _holds_code(history, theirs):
        raise InputError(
            f"the branch {settings.branch} of that remote holds something other than memory: "
            "use an empty repository, or name a new branch with --branch"
        )
    return theirs


def _holds_code(history: NoteHistory, commit: str) -> bool:
    if all(map(_NOT_CODE.fullmatch, plain_files(history.repository, commit))):
        return False
    return not history.repository.read("rev-list", "-1", f"--grep=^{CODE_TRAILER}: ", commit)
