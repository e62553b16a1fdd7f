"""Finds the commit of a release, whose name is free text."""

import re
from collections.abc import Iterator

from connectors.git.repository import Repository

_SHA = re.compile(r"[0-9a-f]{7,64}", re.IGNORECASE)
_SHA_AT_THE_END = re.compile(r"(?:^|[@+._-])g?([0-9a-f]{7,64})(?:[.-]dirty)?$", re.IGNORECASE)
# Without git's own syntax, by which a name could mean `HEAD~3` or a search of the messages.
_TAG = re.compile(r"(?!.*(?:\.\.|@\{))[\w@][\w@+./-]{0,200}")


def release_commit(repository: Repository, release: str | None, commit: str | None) -> str | None:
    """`commit` is the one that the service gives. A branch is never taken: it has moved since."""
    for revision in dict.fromkeys(_revisions((release or "").strip(), commit or "")):
        found = repository.resolve(revision)
        # Git prefers a branch that is named like a commit's id.
        if found and (revision.startswith("refs/tags/") or found.startswith(revision)):
            return found
    return None


def _revisions(release: str, commit: str) -> Iterator[str]:
    yield from (each.lower() for each in (commit, release) if _SHA.fullmatch(each))
    if _TAG.fullmatch(release):
        yield f"refs/tags/{release}"
    if sha := _SHA_AT_THE_END.search(release):
        yield sha[1].lower()
    name, _, version = release.rpartition("@")
    for each in (version, version.partition("+")[0]) if version else ():
        bare = each.removeprefix("v")
        prefixes = [f"{name}{mark}" for mark in "@-/"] if name else []
        for prefix in (*prefixes, "", "release-", "release/"):
            tags = (f"{prefix}{bare}", f"{prefix}v{bare}")
            yield from (f"refs/tags/{tag}" for tag in tags if _TAG.fullmatch(tag))
