"""Everything that a folder leads to, asking Drive only about what may have changed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from posixpath import splitext
from typing import NamedTuple

from connectors.drive.client import Drive
from connectors.drive.feeds import Feeds, News
from connectors.drive.items import NATIVE, SHORTCUT, Item
from warehouse.progress import Progress


class _Place(NamedTuple):
    path: str
    item: Item
    is_stale: bool  # What is stored below it may be out of date.


class Walk:
    """With nothing known, this is a full listing. It returns a whole tree, or raises."""

    def __init__(
        self, drive: Drive, feeds: Feeds, known: Mapping[str, Item], news: News, progress: Progress
    ) -> None:
        self._drive, self._feeds, self._news, self._progress = drive, feeds, news, progress
        self._listed = {each.id for each in known.values() if each.is_folder} - news.items.keys()
        self._items = {key: each for key, each in {**known, **news.items}.items() if each}
        self._children: dict[str, list[Item]] = defaultdict(list)
        for each in self._items.values():
            self._children[each.parent].append(each)
        self._reached: dict[str, Item] = {}
        self._shortcuts: list[Item] = []

    def tree(self, root: Item) -> dict[str, Item]:
        """By id. An item that is reached in several ways has its own place, or else the first."""
        self._descend(_Place("", root, is_stale=False))
        while self._shortcuts:
            shortcuts, self._shortcuts = sorted(self._shortcuts, key=_seniority), []
            outside = [each for each in shortcuts if each.target not in self._reached]
            targets = list(self._drive.each(self._target, outside))
            for shortcut, target in zip(outside, targets, strict=True):
                if target and self._feeds.follow(target.drive):
                    target = self._target(shortcut)  # It may have changed before the feed began.
                if target:
                    self._descend(_Place(shortcut.path, target, self._news.any_folder_changed))
        return _with_unique_paths(self._reached.values())

    def _descend(self, top: _Place) -> None:
        level = [top]
        while level:
            folders = []
            for path, item, is_stale in level:
                if item.id in self._reached:
                    continue
                self._reached[item.id] = item._replace(path=path)
                if item.is_folder:
                    folders.append(_Place(path, item, is_stale or item.id not in self._listed))
                elif item.target:
                    self._shortcuts.append(self._reached[item.id])
            listings = zip(folders, self._drive.each(self._children_of, folders), strict=True)
            level = [
                _Place(f"{folder.path}/{_segment(child.name)}".lstrip("/"), child, folder.is_stale)
                for folder, children in listings
                for child in children
            ]
            self._progress("listing", len(self._reached))

    def _children_of(self, folder: _Place) -> list[Item]:
        if not folder.is_stale:
            return self._children[folder.item.id]
        files = self._drive.children(
            folder.item, as_member=self._feeds.is_member(folder.item.drive)
        )
        return [each.item()._replace(parent=folder.item.id) for each in files if not each.trashed]

    def _target(self, shortcut: Item) -> Item | None:
        if shortcut.target in self._items and not self._news.any_folder_changed:
            return self._items[shortcut.target]
        file = self._drive.file(shortcut.target, shortcut.target_key)
        return file.item() if file and not file.trashed else None


def _seniority(item: Item) -> tuple[int, str]:
    return item.created, item.id


def _segment(name: str) -> str:
    """Drive allows any name, with slashes and line breaks."""
    name = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name).replace("/", "-").split())
    return name if name.strip(".") else "Untitled"


def _with_unique_paths(items: Iterable[Item]) -> dict[str, Item]:
    """Of files with one name, the oldest keeps it. Folders with one name share it."""
    tree = {each.id: each for each in items}
    files = [
        each
        for each in tree.values()
        if not each.is_folder and not (each.media_type == SHORTCUT and each.target in tree)
    ]
    taken, seen = {each.path for each in files}, set()
    for item in sorted(files, key=_seniority):
        if item.path in seen:
            is_native = item.media_type.startswith(NATIVE)
            stem, suffix = (item.path, "") if is_native else splitext(item.path)
            paths = (f"{stem} ({number}){suffix}" for number in count(2))
            tree[item.id] = item._replace(path=next(p for p in paths if p not in taken))
            taken.add(tree[item.id].path)
        seen.add(item.path)
    return tree
