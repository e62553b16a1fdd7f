"""The manifest from which Slack creates the app, with no scope that the bot does not use."""

from typing import Any
from urllib.parse import urlsplit

from warehouse.errors import InputError

EVENTS_PATH = "/slack/events"
_NAME_CHARACTERS = 35
_SCOPES = [
    "app_mentions:read",
    "channels:history",  # The history scopes find a reply that was posted just before a crash.
    "channels:read",
    "chat:write",
    "groups:history",
    "groups:read",
    "im:history",
    "users:read",
]


def app_manifest(name: str = "lorehouse", url: str | None = None) -> dict[str, Any]:
    """For Socket Mode, or for HTTP if `url` says where Slack can reach the service."""
    if not 0 < len(name.strip()) <= _NAME_CHARACTERS:
        raise InputError(f"a Slack app's name has 1 to {_NAME_CHARACTERS} characters")
    address = {} if url is None else {"request_url": _events_url(url)}
    return {
        "display_information": {
            "name": name.strip(),
            "description": "Answers questions about your code and documents, with sources.",
        },
        "features": {
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "bot_user": {"display_name": name.strip(), "always_online": True},
        },
        "oauth_config": {"scopes": {"bot": _SCOPES}},
        "settings": {
            "event_subscriptions": {**address, "bot_events": ["app_mention", "message.im"]},
            "interactivity": {**address, "is_enabled": True},
            "socket_mode_enabled": url is None,
            "token_rotation_enabled": False,
        },
    }


def _events_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme == "https" and parts.hostname and not (parts.query or parts.fragment)
    except ValueError:
        sound = False
    if not sound:
        raise InputError("Slack needs an https:// address, such as https://lore.example.com")
    return url.rstrip("/").removesuffix(EVENTS_PATH) + EVENTS_PATH
