"""The git repository that holds a memory. Its writers take turns under a lock of their own."""

import os
import shutil
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from connectors.git import command
from connectors.git.command import failure, one_line
from connectors.git.repository import Repository
from warehouse.disk import try_writing
from warehouse.repos.tree import TreeEntry

_SETTINGS = ("core.fsync=committed", "core.fsyncMethod=batch", "core.safecrlf=false")
# Attributes that arrive by a pull must not start a filter, or change what is stored.
_ATTRIBUTES = "* -filter -text -ident -working-tree-encoding\n"
_LITTER = (".*.tmp", ".*.sw?", "*~", ".#*", ".DS_Store")
_LOCK_PATIENCE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class NoteHistory:
    """One folder of notes, and the ref that records it."""

    root: Path  # The repository. Private branches share its objects.
    folder: Path
    ref: str = "HEAD"

    @property
    def repository(self) -> Repository:
        return Repository(self.root)

    @property
    def git_dir(self) -> Path:
        return self.root / ".git"

    def head(self) -> str | None:
        return self.repository.resolve(self.ref) if self.git_dir.exists() else None

    def prepare(self) -> None:
        """Create the repository if need be, and clear what a killed writer left."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not self.git_dir.exists():
            draft = self.root.with_name(f".{self.root.name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            words = ["init", "--quiet", "--template=", "--initial-branch=main", str(draft)]
            self._checked(command.run(words, tethered=True))
            self.root.mkdir(exist_ok=True)
            (draft / ".git").rename(self.git_dir)
            draft.rmdir()
        attributes = self.git_dir / "info" / "attributes"
        if not attributes.exists() or not attributes.stat().st_size:
            attributes.parent.mkdir(exist_ok=True)
            attributes.write_text(_ATTRIBUTES)
        for lock in (*self.git_dir.glob("*.lock"), *self.git_dir.glob("refs/**/*.lock")):
            _outwait(lock)

    def commit(self, author: str, message: str, *, merging: str | None = None) -> str | None:
        """Record the folder as it is. Returns None if that changes nothing."""
        litter = (f":(exclude,glob)**/{pattern}" for pattern in _LITTER)
        self._write("add", "--all", "--force", "--", ".", *litter)
        tree = self._write("write-tree")
        head, head_tree = self._tip(self.ref)
        if merging and self._tip(merging)[1] == tree and self.fork(merging) == head:
            self.move_to(merging)
            return merging
        if not merging and (tree == head_tree or not (head or self._write("ls-tree", tree))):
            return None
        name = one_line(author).strip(" .,:;<>\"'\\") or "unknown"
        identity = {
            "GIT_AUTHOR_NAME": name,
            "GIT_AUTHOR_EMAIL": "lorehouse@localhost",
            "GIT_COMMITTER_NAME": "lorehouse",
            "GIT_COMMITTER_EMAIL": "lorehouse@localhost",
        }
        parents = [word for each in (head, merging) if each for word in ("-p", each)]
        words = ("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree)
        made = self._write(*words, variables=identity)
        self._write("update-ref", self.ref, made, head or "")
        if made.startswith("00"):  # Now and then, since even asking costs a process.
            self._write("gc", "--auto", "--quiet")
        return made

    def fork(self, other: str) -> str | None:
        """The newest commit that this and `other` share."""
        head = self.head()
        return self.repository.lookup("merge-base", head, other) if head else None

    def move_to(self, commit: str) -> None:
        self._write("update-ref", self.ref, commit)

    def delete_ref(self) -> None:
        self._write("update-ref", "-d", self.ref)
        self._index_file().unlink(missing_ok=True)

    def _tip(self, revision: str) -> tuple[str | None, str | None]:
        words = ("rev-list", "-1", "--ignore-missing", "--format=%T", revision, "--")
        found = self.repository.read(*words).decode().split()
        return (found[1], found[2]) if found else (None, None)

    def _index_file(self) -> Path:
        return self.git_dir / ("index" if self.ref == "HEAD" else f"index-{self.folder.name}")

    def _write(self, *words: str, variables: Mapping[str, str] | None = None) -> str:
        places = ("-C", str(self.folder), f"--git-dir={self.git_dir}", "--work-tree=.")
        settings = (word for each in _SETTINGS for word in ("-c", each))
        variables = {"GIT_INDEX_FILE": str(self._index_file()), **(variables or {})}
        return self._checked(
            command.run([*settings, *places, *words], variables=variables, tethered=True)
        )

    def _checked(self, outcome: command.Outcome) -> str:
        if outcome.status != 0:
            try_writing(self.root)  # On a full disk, git's own words often point elsewhere.
            raise failure(f"record memory in {self.root}", outcome)
        return outcome.text


def plain_files(
    repository: Repository, commit: str | None, folder: str = ""
) -> dict[str, TreeEntry]:
    """By their paths inside `folder`, without symbolic links and submodules."""
    if commit is None:
        return {}
    prefix = f"{folder}/" if folder else ""
    listing = repository.read(
        "--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--", prefix or "."
    )
    found = {}
    for record in filter(None, os.fsdecode(listing).split("\0")):
        details, _, path = record.partition("\t")
        mode, _, blob = details.split()
        if mode.startswith("100"):
            found[path.removeprefix(prefix)] = TreeEntry(path, "file", blob, 0)
    return found


def contents(
    repository: Repository, files: Mapping[str, TreeEntry], names: Collection[str]
) -> dict[str, bytes]:
    """Those of `names` that are among `files`."""
    present: Sequence[str] = [name for name in names if name in files]
    return dict(zip(present, repository.blobs([files[name] for name in present]), strict=True))


def _outwait(lock: Path) -> None:
    """A person's own git command lets go in a moment. A killed one never does."""
    with suppress(FileNotFoundError):
        while 0 <= time.time() - lock.stat().st_mtime < _LOCK_PATIENCE_SECONDS:
            time.sleep(0.02)
        lock.unlink()
