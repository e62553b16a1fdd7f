"""Which reads a change to the repository would answer differently."""

from collections.abc import Collection, Iterator, Mapping

from warehouse.graph.facts import Facts
from warehouse.graph.linking.memo import Read
from warehouse.graph.linking.project import EXISTS, NAMED, PACKAGE, TEXT, folders_of, last_part


def changed_layout(
    old_blobs: Mapping[str, str],
    new_blobs: Mapping[str, str],
    old_packages: Collection[str],
    new_packages: Collection[str],
) -> Iterator[Read]:
    paths = old_blobs.keys() ^ new_blobs.keys()
    folders = folders_of(old_blobs) ^ folders_of(new_blobs) if paths else set()
    for path in paths | folders:
        yield EXISTS, path
        yield NAMED, last_part(path)
    for path, _ in old_blobs.items() ^ new_blobs.items():
        yield TEXT, path
    for package in set(old_packages) ^ set(new_packages):
        yield PACKAGE, package


def changed_facts(
    path: str, old: Facts, new: Facts, old_package: str, new_package: str
) -> Iterator[Read]:
    before, after = _entries(old), _entries(new)
    moved = old_package != new_package
    for key, _ in before | after if moved else before ^ after:
        yield path, key
        for package in filter(None, (old_package, new_package)):
            yield f"{PACKAGE}/{package}", key


def _entries(facts: Facts) -> set[tuple[str, object]]:
    return {*facts.bindings.items(), *((each.key, each.meaning()) for each in facts.definitions)}
