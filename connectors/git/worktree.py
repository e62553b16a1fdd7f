"""A folder of files in which others work, and a repository of ours that records what they did.

The folder has a `.git` of its own for their use. We never run git with it, so no hook, filter or
setting that they put there can run as us.
"""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from connectors.git import command
from connectors.git.command import failure
from connectors.git.remote import Remote
from connectors.git.repository import Repository
from warehouse.batching import batched
from warehouse.disk import write_atomically

_SHA256_LENGTH = 64
_PATHS_AT_ONCE = 200
# In this order, since a folder may take a file's place.
_CHANGED_THEN_NEW = (("--modified",), ("--others", "--exclude-standard"))
# What tools leave behind, in case the repository does not ignore it.
_LITTER = (
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage"),
    *("*.egg-info/", ".venv/", "node_modules/", ".DS_Store", "/.claude/settings.local.json"),
)
_WITHOUT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "XDG_CONFIG_HOME": os.devnull,
    "GIT_LITERAL_PATHSPECS": "1",
}


@dataclass(frozen=True, slots=True)
class Worktree:
    git_dir: Path  # Bare, and shared by the worktrees of one repository.
    folder: Path  # Holds `files`, and our index of them.
    base: str  # A commit of the source.

    @property
    def files(self) -> Path:
        return self.folder / "tree"

    @property
    def repository(self) -> Repository:
        return Repository(self.git_dir)

    def create(self, source: Repository) -> None:
        """Copies `base` out of `source`, which is only read. The caller keeps other writers out."""
        self.files.mkdir(parents=True, exist_ok=True)
        self._index.with_suffix(".lock").unlink(missing_ok=True)  # Left by a killed run.
        if not (self.git_dir / "HEAD").exists():
            self._init("--bare", str(self.git_dir))
        self.reset_settings()
        self.fetch(Remote(source.path.as_uri()), self.base, "base")

    def fetch(self, remote: Remote, revision: str, name: str) -> str:
        ref = f"refs/fetched/{self.folder.name}/{name}"
        remote.fetch(f"+{revision}:{ref}", into=self.git_dir)
        return self._git("rev-parse", ref)

    def reset_settings(self) -> None:
        """Call this after anyone else's program has run, since it could find our repository."""
        is_sha256 = len(self.base) == _SHA256_LENGTH
        settings = f"[core]\nrepositoryformatversion = {is_sha256:d}\nbare = true\n[gc]\nauto = 0\n"
        settings += "[extensions]\nobjectformat = sha256\n" * is_sha256
        (self.git_dir / "info").mkdir(exist_ok=True)
        write_atomically(self.git_dir / "config", settings.encode())
        write_atomically(self.git_dir / "info" / "exclude", "\n".join(_LITTER).encode())

    def restore(self, commit: str, *, but: Sequence[str] = (), of: str | None = None) -> None:
        """Checks out `commit`, `but` for some paths `of` another. Ignored files stay."""
        self._git("read-tree", "--reset", "-u", commit)
        self._git("clean", "-ffdq")
        for paths in batched(but, _PATHS_AT_ONCE):
            self._git("restore", f"--source={of}", "--staged", "--worktree", "--", *paths)

    def lend_history(self, branch: str, commit: str) -> None:
        """Gives the folder a new `.git` at `commit`, with no remote and no credentials."""
        theirs = self.files / ".git"
        if theirs.is_symlink() or theirs.is_file():
            theirs.unlink()
        shutil.rmtree(theirs, ignore_errors=True)
        self._init(f"--initial-branch={branch}", str(self.files))
        (theirs / "objects/info/alternates").write_bytes(os.fsencode(self.git_dir / "objects"))
        (theirs / "info").mkdir()
        for name in ("shallow", "info/exclude"):
            if (self.git_dir / name).exists():
                shutil.copy(self.git_dir / name, theirs / name)
        shutil.copy2(self._index, theirs / "index")
        self._run([f"--git-dir={theirs}", "update-ref", "HEAD", commit], {})

    def commit(self, parent: str, message: str, name: str, email: str) -> str:
        """The files as a commit on `parent`, or `parent` itself if they are the same."""
        # `git add` would start git inside any repository that it finds among the files.
        for which in _CHANGED_THEN_NEW:
            listed = _split(self._git("ls-files", "-z", *which))
            files = (path for path in listed if not path.endswith("/"))
            for batch in batched(files, _PATHS_AT_ONCE):
                self._git("update-index", "--add", "--remove", "--replace", "--", *batch)
        tree = self._git("write-tree")
        if tree == self._git("rev-parse", f"{parent}^{{tree}}"):
            return parent
        identity = ("-c", f"user.name={name}", "-c", f"user.email={email}")
        return self._git(*identity, "commit-tree", tree, "-p", parent, "-m", message)

    def set_branch(self, branch: str, commit: str) -> None:
        self._git("update-ref", f"refs/heads/{branch}", commit)

    def fork(self, one: str, other: str) -> str | None:
        return self.repository.lookup("merge-base", one, other)

    def paths(self, commit: str) -> list[str]:
        return _split(self._git("ls-tree", "-rz", "--name-only", commit))

    def tracked(self) -> list[str]:
        return _split(self._git("ls-files", "-z"))

    def commits(self, old: str, new: str) -> list[str]:
        return self._git("rev-list", new, f"^{old}").split()

    def changed(self, old: str, new: str, *, with_deleted: bool = True) -> list[str]:
        only = () if with_deleted else ("--diff-filter=d",)
        return _split(self._git("diff-tree", "-r", "-z", "--name-only", *only, old, new))

    def diff(self, old: str, new: str) -> str:
        return self._git("diff-tree", "-r", "-p", "--text", old, new)

    @property
    def _index(self) -> Path:
        return self.folder / "index"

    def _init(self, *words: str) -> None:
        hashing = "sha256" if len(self.base) == _SHA256_LENGTH else "sha1"
        self._run(["init", "--template=", f"--object-format={hashing}", *words], {})

    def _git(self, *words: str) -> str:
        places = ("-C", str(self.files), f"--git-dir={self.git_dir}", f"--work-tree={self.files}")
        return self._run([*places, *words], {"GIT_INDEX_FILE": str(self._index)})

    def _run(self, words: Sequence[str], variables: Mapping[str, str]) -> str:
        outcome = command.run(words, variables={**_WITHOUT_SETTINGS, **variables})
        if outcome.status != 0:
            raise failure(f"use the worktree {self.files}", outcome)
        return outcome.text


def _split(listing: str) -> list[str]:
    return [each for each in listing.split("\0") if each]
