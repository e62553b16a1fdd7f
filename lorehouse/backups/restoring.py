"""`restore`: unpack and check a backup beside a workspace's files, then swap it in by renames."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path

from filelock import FileLock, Timeout

from lorehouse.backups import archive
from lorehouse.backups.contents import SET_ASIDE
from lorehouse.formats import require_known_formats
from warehouse.disk import flush
from warehouse.errors import DamagedError, InputError, LorehouseError
from warehouse.progress import Progress, unwatched
from warehouse.repos.crossing import update_cross_links
from warehouse.search.index import update_index
from warehouse.settings.drive import DriveSettings
from warehouse.workspace import RESTORING, Workspace

_STAYING = ("locks", "lost+found", RESTORING)
_SIGNS_OF_A_WORKSPACE = ("lorehouse.toml", "store", "state.sqlite", "memory", "dagster")
_OUR_LOCKS = ("restore", "serve")


@dataclass(frozen=True, slots=True)
class Restored:
    home: str
    files: int
    created_at: datetime  # Of the backup.
    sources: list[str]
    set_aside: str | None  # The folder that holds what was there before.
    damage: list[str]
    notes: list[str]


def restore(
    workspace: Workspace, file: Path, *, replace: bool = False, progress: Progress = unwatched
) -> Restored:
    """Nothing in the workspace moves until the whole backup has been verified."""
    steps, file = workspace.home / RESTORING, file.expanduser()
    if file.is_dir() or not file.exists():
        raise InputError(f"there is no file {file}")
    _require_room(workspace, replace)
    with _alone(workspace):
        unpacked = Workspace(steps / "unpacked")
        shutil.rmtree(unpacked.home, ignore_errors=True)
        try:
            steps.mkdir(mode=0o700, exist_ok=True)
            progress("unpacking")
            summary = archive.unpack(file, unpacked.home)
            sources, notes = _prepare(unpacked, workspace, bool(summary.damage), progress)
            _require_idle(workspace)
            _require_room(workspace, replace)  # Again, since unpacking takes a while.
            aside = _swap_in(unpacked.home, workspace)
        except OSError as error:
            raise LorehouseError(f"cannot restore {file}: {error}") from error
        finally:
            shutil.rmtree(unpacked.home, ignore_errors=True)
            with suppress(OSError):
                steps.rmdir()
    return Restored(
        str(workspace.home),
        summary.files,
        summary.created_at,
        sources,
        str(aside) if aside else None,
        summary.damage,
        notes,
    )


def _contents(home: Path) -> list[Path]:
    """The settings come first."""
    found = (x for x in home.glob("*") if not (x.name in _STAYING or x.name.startswith(SET_ASIDE)))
    return sorted(found, key=lambda each: (each.name != "lorehouse.toml", each.name))


def _require_room(workspace: Workspace, replace: bool) -> None:
    home = workspace.home
    if not _contents(home) or workspace.is_half_restored():
        return
    if not any((home / name).exists() for name in _SIGNS_OF_A_WORKSPACE):
        raise InputError(f"{home} holds other files than a workspace's: use an empty folder")
    if not replace:
        raise InputError(
            f"{home} is not empty: set LOREHOUSE_HOME to a new folder, "
            "or pass --replace to have this workspace set aside"
        )


@contextmanager
def _alone(workspace: Workspace) -> Iterator[None]:
    """Keeps `serve` from starting, too."""
    workspace.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _taken(workspace, _OUR_LOCKS[0]), _taken(workspace, _OUR_LOCKS[1]):
        _require_idle(workspace)
        yield


def _require_idle(workspace: Workspace) -> None:
    locks = workspace.home / "locks"
    for lock in locks.rglob("*.lock"):
        if (name := str(lock.relative_to(locks).with_suffix(""))) not in _OUR_LOCKS:
            with _taken(workspace, name):
                pass


@contextmanager
def _taken(workspace: Workspace, name: str) -> Iterator[None]:
    try:
        held = FileLock(workspace.home / "locks" / f"{name}.lock").acquire(blocking=False)
    except Timeout:
        who = f"`lorehouse {name}`" if name in _OUR_LOCKS else f"a command that holds {name}.lock"
        raise LorehouseError(f"{who} is running on {workspace.home}: stop it first") from None
    with held:
        yield


def _prepare(
    unpacked: Workspace, destination: Workspace, is_damaged: bool, progress: Progress
) -> tuple[list[str], list[str]]:
    """Derives from the tables what a backup leaves out. Returns the sources, and notes."""
    if not unpacked.settings_file.is_file():
        raise DamagedError("the backup has no lorehouse.toml")
    excused = (DamagedError, InputError) * is_damaged
    sources, notes = list[str](), list[str]()
    try:
        require_known_formats(unpacked)
        with suppress(*excused):
            sources = list(unpacked.settings().sources)
            notes = _move_logins(unpacked, destination)
            update_cross_links(unpacked)
        for done, source in enumerate(sources):
            progress("indexing", done, len(sources))
            with suppress(*excused):
                update_index(unpacked, source)
    except LorehouseError as error:
        raise type(error)(str(error).replace(f"{unpacked.home}/", "the backup's ")) from None
    for folder, _, names in os.walk(unpacked.home):
        for name in (*names, "."):
            flush(Path(folder, name))
    return sources, notes


def _move_logins(unpacked: Workspace, destination: Workspace) -> list[str]:
    """The settings name a login by its whole path."""
    notes, moved = [], {}
    for name, source in unpacked.settings().sources.items():
        old = Path(source.login_file or "") if isinstance(source, DriveSettings) else Path()
        if old.parent.name != "logins":
            continue
        if (new := destination.home / "logins" / old.name) != old:
            moved[name] = str(new)
        if not (unpacked.home / "logins" / old.name).exists():
            notes.append(f"{name} syncs once you have run `lorehouse add drive --login` again")
    if moved:
        with unpacked.editing_settings() as document:
            for name, path in moved.items():
                document["sources"][name]["login_file"] = path
    return notes


def _swap_in(unpacked: Path, workspace: Workspace) -> Path | None:
    """The old settings leave first and the new ones arrive last, so no command sees a mixture."""
    home, old = workspace.home, workspace.replaced_dir
    if old.exists() and not workspace.is_half_restored():
        _set_aside(old, home)  # An earlier restore was killed with only this left to do.
    old.mkdir(exist_ok=True)
    moves = [(each, _unused(old / each.name)) for each in _contents(home)]
    moves += [(each, home / each.name) for each in reversed(_contents(unpacked))]
    with ExitStack() as undoing:
        if not any(old.iterdir()):
            undoing.callback(old.rmdir)
        for source, target in moves:
            source.rename(target)
            undoing.callback(target.rename, source)
            flush(home)
        undoing.pop_all()
    return _set_aside(old, home)


def _set_aside(old: Path, home: Path) -> Path | None:
    if not any(old.iterdir()):
        old.rmdir()
        return None
    aside = old.rename(_unused(home / f"{SET_ASIDE}{datetime.now(UTC):%Y%m%d-%H%M%S}"))
    flush(home)
    return aside


def _unused(path: Path) -> Path:
    numbered = (path.with_name(f"{path.name}.{number}") for number in count(2))
    return next(each for each in chain([path], numbered) if not os.path.lexists(each))
