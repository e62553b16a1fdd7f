"""`backup`: write a workspace to one file, whoever else is using it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from lorehouse.backups import archive
from lorehouse.backups.capturing import capture
from lorehouse.backups.checking import damage_in
from lorehouse.backups.contents import left_out
from lorehouse.backups.copying import Copy
from warehouse.disk import flush
from warehouse.errors import DamagedError, InputError, LorehouseError
from warehouse.formats import NewerFormatError
from warehouse.progress import Progress, unwatched
from warehouse.workspace import Workspace

_SCRATCH = ".lorehouse-backup-"
_MOST_NAMED = 5


@dataclass(frozen=True, slots=True)
class Backup:
    file: str
    size: int  # In bytes.
    files: int
    created_at: datetime
    damage: list[str]
    notes: list[str]


def back_up(
    workspace: Workspace,
    file: Path,
    *,
    with_logins: bool = False,
    despite_damage: bool = False,
    progress: Progress = unwatched,
) -> Backup:
    """`file` is replaced by a whole backup, or not at all."""
    file = _checked_destination(workspace, file)
    try:
        with _scratch_beside(file) as scratch:
            copy = Copy(workspace, scratch / "copy", left_out(with_logins=with_logins))
            draft = scratch / "archive"
            with archive.writing(draft, compressed=file.suffix in (".gz", ".tgz")) as writer:
                summary, notes = _write(copy, writer, progress)
            if summary.damage and not despite_damage:
                raise _refusal(summary.damage)
            flush(draft)
            draft.replace(file)
        flush(file.parent)
    except OSError as error:
        raise LorehouseError(f"cannot back up to {file}: {error}") from error
    if not with_logins and any(workspace.home.glob("logins/*")):
        notes.append("Drive logins are secret, and were left out: --with-logins includes them")
    size = file.stat().st_size
    return Backup(str(file), size, summary.files, summary.created_at, summary.damage, notes)


def _write(
    copy: Copy, writer: archive.Writer, progress: Progress
) -> tuple[archive.Summary, list[str]]:
    def as_original(message: object) -> str:
        text = str(message).replace(f"{copy.workspace.home}/", "")
        return text.encode(errors="backslashreplace").decode()

    started, damage, notes = datetime.now(UTC), list[str](), list[str]()
    for part in capture(copy):
        progress(part.partition("/")[0])
        try:
            damage += map(as_original, damage_in(copy))
        except NewerFormatError as error:
            raise NewerFormatError(as_original(error)) from None
        if part.startswith("store/") and f"{part}/manifest.json" not in copy.names():
            notes.append(f"{part} has no published version, so the backup has none of its tables")
        for name in copy.names():
            writer.add(name, copy.workspace.home / name)
    summary = archive.Summary(
        created_at=started,
        lorehouse=version("lorehouse"),
        files=writer.files,
        bytes=writer.bytes,
        damage=list(dict.fromkeys(damage)),
    )
    writer.finish(summary)
    notes += (f"{each} is not a plain file, and was left out" for each in sorted(copy.passed_over))
    return summary, [*map(as_original, notes)]


def _refusal(damage: list[str]) -> DamagedError:
    more = [f"and {len(damage) - _MOST_NAMED} more"] * (len(damage) > _MOST_NAMED)
    return DamagedError(
        f"no backup was written, since the workspace is damaged: "
        f"{'; '.join(damage[:_MOST_NAMED] + more)}. --despite-damage backs it up as it is"
    )


def _checked_destination(workspace: Workspace, file: Path) -> Path:
    # A scheduled job with the wrong LOREHOUSE_HOME must not replace a good backup with nothing.
    if not workspace.settings_file.exists():
        workspace.settings()  # It knows of an interrupted restore.
        raise InputError(f"there is no workspace in {workspace.home}: it has no lorehouse.toml")
    file = file.expanduser().resolve()
    if file.is_relative_to(workspace.home):
        raise InputError(f"{file} is inside the workspace: keep a backup somewhere else")
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}")
    if file.is_dir():
        raise InputError(f"{file} is a folder: name a file, such as {file / 'lorehouse.tar'}")
    is_replaceable = file.is_file() and (not file.stat().st_size or archive.is_backup(file))
    if file.exists() and not is_replaceable:
        raise InputError(f"{file} exists, and is not a lorehouse backup: name a new file")
    return file


@contextmanager
def _scratch_beside(file: Path) -> Iterator[Path]:
    """A private folder, so that the workspace's own disk may be full."""
    for started in file.parent.glob(f"{_SCRATCH}*/archive"):
        with suppress(OSError), FileLock(started.with_name("lock"), blocking=False):
            shutil.rmtree(started.parent)  # Its backup was killed.
    scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=file.parent))
    try:
        with FileLock(scratch / "lock"):
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
