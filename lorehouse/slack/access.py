"""Which sources a person may see in a channel. Whatever is not granted is refused."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lorehouse.slack.api import Api, Identity, Json, SlackError
from warehouse.settings import Settings
from warehouse.settings.slack import EVERY_SOURCE, SlackSettings

log = logging.getLogger(__name__)

CHECK_SECONDS = 30  # How long Slack's word on a channel or a person is trusted.

_UNLISTED = (
    "I don't answer here, because this channel has not been given any sources. An admin can list"
    " it under `[slack.channels]` in `lorehouse.toml`. Its id is `{channel}`."
)
_NO_DIRECT = (
    "I don't answer direct messages, because they have not been given any sources. An admin can"
    " set `direct_messages` under `[slack]` in `lorehouse.toml`."
)
_CONNECT = (
    "I don't answer here, because this conversation is shared with another organisation through"
    " Slack Connect."
)
_GUEST = "I don't answer guests, or people from other organisations."
_UNCHECKED = (
    "I could not check with Slack who can read this conversation ({code}), so I won't answer."
    " Please ask again in a moment."
)
_GONE = "The sources listed for this conversation do not exist. An admin can correct that list."
_SOME_GONE = "A source listed for this conversation does not exist, and was not searched."
_NOT_JOINED = "I am not in that channel. Someone there can send `/invite` for me."
_NO_REVIEWS = "Facts are not reviewed in this channel any more."
_NO_REVIEWER = "Only full members of this workspace may decide on facts."


class RefusedError(Exception):
    """Its message is for the person who asked, and names no source."""


@dataclass(frozen=True, slots=True)
class Grant:
    sources: list[str]  # Never empty.
    notes: list[str]


class Access:
    def __init__(self, api: Api, identity: Identity) -> None:
        self._identity = identity
        self._channel = _Recent(api.channel)
        self._user = _Recent(api.user)
        self._joined = _Recent(
            lambda _: {each.get("name", ""): each["id"] for each in api.joined()}
        )

    def grant(
        self, settings: Settings, channel: str, user: str, *, direct: bool, external: bool
    ) -> Grant:
        """Raises RefusedError."""
        slack = settings.slack
        try:
            if direct:
                listed = _direct_sources(slack, external)
            else:
                listed = _channel_sources(slack, channel, self._channel.get(channel), external)
            person = self._user.get(user)
        except SlackError as error:
            log.warning("Slack did not say who can read a conversation: %s", error.code)
            raise RefusedError(_UNCHECKED.format(code=error.code)) from None
        if self._is_outsider(person) and direct:
            raise RefusedError(_CONNECT)
        if (self._is_outsider(person) or _is_guest(person)) and not slack.allow_guests:
            raise RefusedError(_GUEST)
        return _existing(settings, listed)

    def review_channel(self, settings: Settings, listed: str) -> tuple[str, Grant]:
        """Its id, and what all who read it may see. Raises RefusedError or SlackError."""
        is_id = listed.isupper()  # A channel's name has no capitals.
        if not (channel := listed if is_id else self._joined.get("").get(listed.removeprefix("#"))):
            raise RefusedError(_NOT_JOINED)
        sources = _channel_sources(settings.slack, channel, self._channel.get(channel), False)
        return channel, _existing(settings, sources)

    def reviewer(self, settings: Settings, channel: str, user: str) -> tuple[str, Grant]:
        """The name of one who may decide on facts there. Being allowed to ask is not enough."""
        grant = self.grant(settings, channel, user, direct=False, external=False)
        if not _key_of(settings.slack.review_channels, channel, self._channel.get(channel)):
            raise RefusedError(_NO_REVIEWS)
        person = self._user.get(user)
        is_program = person.get("is_bot") or person.get("is_app_user")
        if is_program or _is_guest(person) or self._is_outsider(person):
            raise RefusedError(_NO_REVIEWER)
        return person.get("name") or user, grant

    def _is_outsider(self, person: Json) -> bool:
        enterprise = (person.get("enterprise_user") or {}).get("enterprise_id")
        colleague = person.get("team_id") == self._identity.team or (
            enterprise is not None and enterprise == self._identity.enterprise
        )
        return bool(person.get("is_stranger")) or not colleague


def _is_guest(person: Json) -> bool:
    return bool(person.get("is_restricted") or person.get("is_ultra_restricted"))


def _direct_sources(slack: SlackSettings, external: bool) -> tuple[str, ...]:
    if external:
        raise RefusedError(_CONNECT)
    if not slack.direct_messages:
        raise RefusedError(_NO_DIRECT)
    return slack.direct_messages


def _channel_sources(
    slack: SlackSettings, channel: str, info: Json, external: bool
) -> tuple[str, ...]:
    shared = external or info.get("is_ext_shared") or info.get("is_pending_ext_shared")
    if shared and not _key_of(slack.connect_channels, channel, info):
        raise RefusedError(_CONNECT)
    key = _key_of(slack.channels, channel, info)
    if not key or not slack.channels[key]:
        raise RefusedError(_UNLISTED.format(channel=channel))
    return slack.channels[key]


def _key_of(keys: Iterable[str], channel: str, info: Json) -> str | None:
    """An id wins over a name. Case matters, or a channel could be named after another's id."""
    if channel in keys:
        return channel
    return next((key for key in keys if key.removeprefix("#") == info.get("name")), None)


def _existing(settings: Settings, listed: tuple[str, ...]) -> Grant:
    sources = settings.granted_by([*settings.sources] if EVERY_SOURCE in listed else listed)
    missing = set(listed) - {EVERY_SOURCE, *sources}
    if missing:
        log.warning("[slack] lists sources that do not exist: %s", ", ".join(sorted(missing)))
    if not sources:
        raise RefusedError(_GONE)
    return Grant(sources, [_SOME_GONE] if missing else [])


class _Recent:
    """Remembers look-ups briefly. Threads that want the same key share one call."""

    def __init__(self, look_up: Callable[[str], Json]) -> None:
        self._look_up = look_up
        self._found: dict[str, tuple[float, Json]] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, key: str) -> Json:
        with self._locks[key]:
            if key not in self._found or time.monotonic() - self._found[key][0] >= CHECK_SECONDS:
                found = self._look_up(key)
                self._found[key] = time.monotonic(), found
            return self._found[key][1]
