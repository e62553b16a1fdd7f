"""The lines that each commit of a branch removed and added."""

import codecs
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from connectors.git.repository import CommitTree, Repository
from warehouse.batching import batched
from warehouse.findings.past import Edit
from warehouse.repos.history import MOST_COMMITS

_COMMITS_PER_COMMAND = 200
_WORDS_PER_COMMAND = 200
# Whatever the repository's own settings say, and without running any of its programs.
_LOG = (
    *("-c", "core.bigFileThreshold=1m", "log", "--no-walk=unsorted", "--format=%x00%H %ct"),
    *("--patch", "--unified=0", "--diff-merges=first-parent", "--full-index", "--no-renames"),
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-show-signature", "--no-notes"),
    *("--src-prefix=a/", "--dst-prefix=b/", "--first-parent", "--root"),
)
_COMMIT = re.compile(rb"(?:^|\n)\0([0-9a-f]+) (\d{0,11}).*")
_HEADER = re.compile(rb"^index (\w+)\.\..*\n--- (.*?)\t?\n\+\+\+ (.*?)\t?\n", re.MULTILINE)
_REMOVED = re.compile(rb"\n-(.*)")
_ADDED = re.compile(rb"\n\+(.*)")
_NO_FILE = b"/dev/null"


@dataclass(frozen=True, slots=True)
class BranchPast:
    repository: Repository

    def has(self, commit: str) -> bool:
        return self.repository.resolve(commit) is not None

    def leads_to(self, commit: str, head: str) -> bool:
        return self.repository.commits_ahead(head, commit) == 0

    def tree(self, commit: str) -> CommitTree:
        return self.repository.tree(commit)

    def edits(
        self, base: str | None, head: str, *, suffixes: Collection[str] = ()
    ) -> Iterator[Edit]:
        ends = ["--end-of-options", head, *([f"^{base}"] if base else [])]
        listing = ("rev-list", "--first-parent", f"--max-count={MOST_COMMITS}", *ends, "--")
        ids = self.repository.read(*listing).decode().split()
        globs = [f"*{suffix}" for suffix in suffixes]
        for some in batched(ids, _COMMITS_PER_COMMAND):
            parts = _COMMIT.split(self.repository.read(*_LOG, *some, "--", *globs))
            for commit, seconds, patch in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
                yield from _edits(commit.decode(), int(seconds or 0), patch)

    def files_with(self, commit: str, words: Collection[str]) -> Iterator[tuple[str, str]]:
        options = ("-z", "-I", "-w", "-o", "-F", "--no-color", "--no-line-number", "--no-column")
        patterns = [f"-e{word}" for word in words]
        for some in batched(patterns, _WORDS_PER_COMMAND):
            found = self.repository.lookup("grep", *options, *some, commit, "--") or ""
            yield from re.findall(f"{commit}:([^\0]*)\0(.*)", found)


def _edits(commit: str, seconds: int, patch: bytes) -> Iterator[Edit]:
    for file in patch.split(b"\ndiff --git ")[1:]:
        if header := _HEADER.search(file):  # A binary file has none.
            blob, old, new = header.groups()
            removed, added = (
                b"\n".join(lines.findall(file, header.end())).decode(errors="replace")
                for lines in (_REMOVED, _ADDED)
            )
            path = _path(new if old == _NO_FILE else old)
            yield Edit(commit, seconds, path, blob.decode(), removed, added, new == _NO_FILE)


def _path(written: bytes) -> str:
    if written.startswith(b'"'):
        written = codecs.decode(written[1:-1], "unicode_escape").encode("latin-1")
    return written[len("a/") :].decode(errors="backslashreplace")
