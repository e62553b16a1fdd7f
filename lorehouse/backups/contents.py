"""What a backup leaves out. All else in a workspace is kept, so a new file needs no entry here."""

from collections.abc import Callable

from pathspec import GitIgnoreSpec

from warehouse.workspace import RESTORING

SET_ASIDE = "replaced-"  # Begins the name of the folder that holds what a restore replaced.

# In the syntax of .gitignore.
_OF_PROCESSES = ("/locks", "/service", "/dagster", "/dagster.*")
_DERIVED = (
    *("/search", "/cache", "/memory/.cache"),
    *("/store/*/cache", "/store/*/overlays", "/store/*/pulls", "/store/*/notes*"),
    *("/store/*/spare", "/fixes/*/*/tree", "/fixes/*/*/index*", "/fixes/*/*/settled"),
)
_UNFINISHED = (
    *(".*.tmp", "/*/.*.draft", "/store/*/staged.json", f"/{RESTORING}"),
    *("**/*.git/**/*.lock", "**/*.git/gc.pid", "**/*.git/objects/**/*tmp[-_]*"),
    *("*.sqlite-journal", "*.sqlite-wal", "*.sqlite-shm"),
)
_NOT_OURS = ("/lost+found", f"/{SET_ASIDE}*")
_SECRET = ("/logins",)


def left_out(*, with_logins: bool) -> Callable[[str], bool]:
    """Tells whether a path within the workspace stays out of a backup."""
    patterns = (*_OF_PROCESSES, *_DERIVED, *_UNFINISHED, *_NOT_OURS, *_SECRET * (not with_logins))
    return GitIgnoreSpec.from_lines(patterns).match_file
