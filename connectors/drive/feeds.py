"""The changes feeds: the account's own, and one for each shared drive that it is a member of."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from connectors.drive.client import DeniedError, Drive
from connectors.drive.items import FOLDER, Change, Item

OWN = ""  # In place of a shared drive's id.
PREFIX = "feed:"  # Of their keys in the cursor.


class Feeds:
    def __init__(self, drive: Drive, cursor: Mapping[str, str]) -> None:
        self._drive = drive
        # A drive's token is empty if the account has only been given something inside it.
        self._tokens = {
            key.removeprefix(PREFIX): token
            for key, token in cursor.items()
            if key.startswith(PREFIX)
        }

    def follow(self, drive_id: str) -> bool:
        """Call this before reading anything there. Returns whether the feed is new."""
        if drive_id in self._tokens:
            return False
        try:
            self._tokens[drive_id] = self._drive.start_token(drive_id)
        except DeniedError:
            if drive_id == OWN:
                raise
            self._tokens[drive_id] = ""
        return True

    def is_member(self, drive_id: str) -> bool:
        return drive_id != OWN and bool(self._tokens.get(drive_id))

    def read(self) -> list[Change] | None:
        """What has changed, moving on past it. None if only a full listing can tell."""
        found: list[Change] = []
        for drive_id, token in self._tokens.items():
            try:
                if token:
                    changes, self._tokens[drive_id] = self._drive.changes(drive_id, token)
                    found += changes
            except DeniedError:
                return None
        if any(each.change_type == "drive" and each.drive_id in self._tokens for each in found):
            return None  # The account may have joined or left it.
        return found if self._tokens else None

    def confirm(self, news: "News") -> None:
        """What moves between drives is removed in one feed and present in another."""
        if any(map(self.is_member, self._tokens)):
            gone = [key for key, each in news.items.items() if not each]
            for key, file in zip(gone, self._drive.each(self._drive.file, gone), strict=True):
                news.items[key] = file.item() if file and not file.trashed else None

    def cursor(self, drives: Collection[str]) -> dict[str, str]:
        kept = {OWN, *drives}
        return {PREFIX + each: token for each, token in self._tokens.items() if each in kept}


@dataclass(slots=True)
class News:
    """The changes that bear on a tree."""

    items: dict[str, Item | None] = field(default_factory=dict)  # None for what has gone.
    # A folder's change is the only word on all that is below it, and a shortcut may lead there.
    any_folder_changed: bool = False


def news_in(changes: list[Change], known: Mapping[str, Item]) -> News | None:
    news, targets = News(), {each.target for each in known.values() if each.target}
    for change in changes:
        file, old = change.file, known.get(change.file_id)
        new = file.item() if file and not file.trashed else None
        may_be_folder = file.mime_type == FOLDER if file else not old or old.is_folder
        news.any_folder_changed |= may_be_folder
        if old:  # Viewing a file can count as a change.
            matters = may_be_folder or new != old._replace(path="")
        else:
            matters = bool(new and (new.parent in known or new.id in targets))
        if matters or change.file_id in news.items:
            news.items[change.file_id] = new
    return news if news.items or (targets and news.any_folder_changed) else None
