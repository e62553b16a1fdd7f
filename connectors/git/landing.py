"""Whether a branch's work has reached another: by merge, fast-forward, rebase or squash."""

import re
from collections.abc import Sequence
from hashlib import blake2b

from connectors.git import command
from connectors.git.command import GitError, one_line
from connectors.git.repository import Repository

_MOST_COMMITS = 2000
_MOST_PATHS = 200
_COMMIT = re.compile(rb"[0-9a-f]{40,64}\n")
_AUTHORING = re.compile(r"(commit( \((amend|cherry-pick)\))?|cherry-pick|revert|am):")
_REBASED = re.compile(r".*\(finish\): \S+ onto (?P<onto>\w+)")
_RENAMED = re.compile(r"Branch: renamed refs/heads/(?P<old>\S+) to ")
_END = b"end\n"  # Git echoes a line that is no commit.


def is_ancestor(repository: Repository, commit: str, of: str) -> bool:
    return repository.lookup("merge-base", "--is-ancestor", commit, of) is not None


def adds_to(repository: Repository, tip: str, target: str) -> bool:
    """Whether `tip` has changed any file since it parted from `target`."""
    fork = repository.lookup("merge-base", tip, target)
    return not fork or bool(_paths(repository, fork, tip))


def last_authored(repository: Repository, branch: str) -> str | None:
    """The newest commit that was made on a branch, and not merely pulled into it."""
    for commit, action in _reflog(repository, f"refs/heads/{branch}"):
        rebased = _REBASED.match(action)
        if _AUTHORING.match(action) or (rebased and rebased["onto"] != commit):
            return commit
    return None


def earlier_names(repository: Repository, branch: str) -> list[str]:
    renamings = (_RENAMED.match(x) for _, x in _reflog(repository, f"refs/heads/{branch}"))
    return [each["old"] for each in renamings if each]


def merged_by_name(repository: Repository, branch: str, target: str) -> str | None:
    """The last commit of `branch` that the ref `target` says it merged."""
    name = re.escape(branch)
    subject = rf"Merge (branch '{name}'|pull request #\d+ from [^/ ]+/{name}$)"
    options = (
        "--merges",
        "--no-show-signature",
        f"--max-count={_MOST_COMMITS}",
        "--format=%P%x09%s",
    )
    for parents, title in _pairs(repository.read("log", *options, target, "--")):
        if re.match(subject, title):
            return parents.split()[1]
    forwarded = f"merge {branch}: Fast-forward"
    return next((x for x, action in _reflog(repository, target) if action == forwarded), None)


def has_landed(repository: Repository, tip: str, target: str, since: str | None = None) -> bool:
    """`since` is an earlier commit of the branch that is known to have landed."""
    fork = repository.lookup("merge-base", tip, target)
    if not fork or fork == tip:
        return fork == tip
    if since and is_ancestor(repository, fork, since) and is_ancestor(repository, since, tip):
        base = since
    else:
        base = fork
    if not (paths := _paths(repository, base, tip)):
        return base != fork
    if not paths & _paths(repository, tip, target):
        return True
    only = sorted(paths) if len(paths) <= _MOST_PATHS else []
    theirs = _edits(repository, _commits(repository, fork, target, only), only)
    if not theirs:
        return False
    if _edits(repository, [f"{tip} {base}"], only) <= theirs:  # Squashed.
        return True
    ours = _edits(repository, _commits(repository, base, tip, only), only)
    return bool(ours) and ours <= theirs  # Rebased.


def _paths(repository: Repository, old: str, new: str) -> set[str]:
    listing = repository.read("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
    return {name.decode(errors="surrogateescape") for name in listing.split(b"\0") if name}


def _commits(repository: Repository, old: str, new: str, paths: Sequence[str]) -> list[str]:
    words = ("--literal-pathspecs", "rev-list", "--no-merges", "--full-history", new, f"^{old}")
    return repository.read(*words, "--", *paths).decode().split()[-_MOST_COMMITS:]


def _edits(repository: Repository, commits: Sequence[str], paths: Sequence[str]) -> set[bytes]:
    """A digest of what each commit adds and removes.

    Unlike git's patch ids it leaves out the lines around, which the target may have changed.
    """
    options = ("--stdin", "-r", "-p", "-U0", "--no-renames", "--full-index")
    words = ["-C", str(repository.path), "--literal-pathspecs", "diff-tree", *options, "--", *paths]
    requests = "".join(f"{commit}\n" for commit in commits).encode() + _END
    digests, blobs = [blake2b()], b""
    with command.stream(words, requests) as output:
        for line in output:
            if line == _END:
                return {each.digest() for each in digests} - {blake2b().digest()}
            if _COMMIT.fullmatch(line):
                digests.append(blake2b())
            elif line.startswith(b"index "):
                blobs = line
            elif not line.startswith(b"@@"):
                digests[-1].update(blobs if line.startswith(b"Binary files ") else line)
    raise GitError(one_line(f"Cannot compare the commits of {repository.path}"))


def _reflog(repository: Repository, ref: str) -> list[tuple[str, str]]:
    options = (
        "--walk-reflogs",
        "--ignore-missing",
        "--no-show-signature",
        f"--max-count={_MOST_COMMITS}",
    )
    return _pairs(repository.read("log", *options, "--format=%H%x09%gs", ref, "--"))


def _pairs(listing: bytes) -> list[tuple[str, str]]:
    lines = listing.decode(errors="surrogateescape").split("\n")
    return [(first, rest) for first, tab, rest in (x.partition("\t") for x in lines) if tab]
