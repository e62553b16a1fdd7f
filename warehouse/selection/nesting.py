"""How test ids nest: a folder holds files, a file holds names, and a name holds cases."""

from collections.abc import Iterator


def path_of(test_id: str) -> str:
    return test_id.partition("::")[0].rstrip("/")


def names_of(test_id: str) -> list[str]:
    """The classes and function within the file, without the case."""
    names = test_id.partition("::")[2].partition("[")[0]
    return names.split("::") if names else []


def parent_of(test_id: str) -> str | None:
    """The next wider id. The widest is ".", the repository."""
    path, _, within = test_id.partition("::")
    if "[" in within:  # A case may hold anything, "::" and "/" included.
        return f"{path}::{within.partition('[')[0]}"
    if within:
        return test_id.rpartition("::")[0]
    return None if path == "." else path.rstrip("/").rpartition("/")[0] or "."


def lineage(test_id: str) -> Iterator[str]:
    """The id itself, then each that holds it, narrowest first."""
    each: str | None = test_id if "::" in test_id else test_id.rstrip("/") or "."
    while each:
        yield each
        each = parent_of(each)


def holds(outer: str, inner: str) -> bool:
    return next(lineage(outer)) in lineage(inner)
