"""Keep a bare copy of a remote's branch, whatever state the last attempt left it in."""

import shutil
from contextlib import suppress
from pathlib import Path

from connectors.git import command
from connectors.git.command import GitError, failure, one_line
from connectors.git.remote import Remote
from connectors.git.repository import Repository
from connectors.git.urls import without_credentials

_DETACHED_REF = "refs/lorehouse/detached"
_SHA256_LENGTH = 64
_LEFTOVERS = ("**/*.lock", "gc.pid", "objects/*/tmp_*", "objects/pack/*.keep")


def update_mirror(path: Path, remote: Remote, branch: str | None, commit: str | None) -> str | None:
    """Fetch the branch, last seen at `commit`, and return the commit that it is at now.

    The caller must keep other writers away: every lock file found here is taken to be stale.
    """
    draft = _draft_of(path)
    try:
        _remove(draft)
        if path.exists():
            with suppress(GitError):
                return _update(path, remote, branch, commit)
        # A fresh copy cures any damage. If the network is at fault, the old copy is still there.
        create_bare(draft, remote, commit)
        commit = _update(draft, remote, branch, commit)
        _discard(path)
        draft.rename(path)
    except OSError as error:
        raise GitError(one_line(f"Cannot write the mirror {path}: {error.strerror}")) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return commit


def delete_mirror(path: Path) -> None:
    """With any copy that a killed fetch left beside it."""
    for folder in (path, _draft_of(path)):
        shutil.rmtree(folder, ignore_errors=True)


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def _update(path: Path, remote: Remote, branch: str | None, commit: str | None) -> str | None:
    mirror = Repository(path)
    ref = f"refs/heads/{branch}" if branch else _DETACHED_REF
    if mirror.resolve("HEAD") == commit and mirror.lookup("symbolic-ref", "-q", "HEAD") == ref:
        return commit
    clear_leftovers(path)
    if commit is not None:
        remote.fetch(f"+{ref if branch else 'HEAD'}:{ref}", into=path)
    _write(path, "symbolic-ref", "HEAD", ref)
    return mirror.resolve(ref) if commit else None


def clear_leftovers(path: Path) -> None:
    """Of a git that was killed."""
    for pattern in _LEFTOVERS:
        for leftover in list(path.glob(pattern)):
            leftover.unlink(missing_ok=True)


def create_bare(path: Path, remote: Remote, commit: str | None) -> None:
    path.mkdir(parents=True, exist_ok=True)
    hashing = "sha256" if len(commit or "") == _SHA256_LENGTH else "sha1"
    _write(path, "init", "--bare", "--template=", f"--object-format={hashing}")
    _write(path, "config", "remote.origin.url", without_credentials(remote.url))


def _write(path: Path, *words: str) -> None:
    outcome = command.run([f"--git-dir={path}", *words], tethered=True)
    if outcome.status != 0:
        raise failure(f"write the mirror {path}", outcome)


def _discard(path: Path) -> None:
    # HEAD goes first, so that a half-removed mirror never passes for a repository.
    (path / "HEAD").unlink(missing_ok=True)
    _remove(path)


def _remove(path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)
