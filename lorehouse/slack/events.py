"""Which of Slack's events are questions, and what they ask."""

import re

from lorehouse.slack.api import Json
from warehouse.conversations import Question

_WRITTEN_BY_A_PERSON = {None, "file_share", "thread_broadcast"}
_SLACKBOT = "USLACKBOT"
_MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


def question_in(envelope: Json, bot_user: str) -> Question | None:
    event = envelope["event"]
    channel, user = event.get("channel"), event.get("user")
    if event["type"] != "app_mention" and event.get("channel_type") != "im":
        return None
    if event.get("bot_id") or event.get("subtype") not in _WRITTEN_BY_A_PERSON:
        return None
    if user in (None, bot_user, _SLACKBOT):
        return None
    return Question(
        channel=channel,
        message=event["ts"],
        thread=event.get("thread_ts") or event["ts"],
        user=user,
        text=plain_text(event.get("text") or "", bot_user),
        direct=is_direct(channel),
        external=bool(envelope.get("is_ext_shared_channel")),
    )


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


def plain_text(text: str, bot_user: str) -> str:
    """What the person typed. Slack turns `app.py` into a link, which gives its label."""
    text = re.sub(rf"<@{re.escape(bot_user)}(\|[^<>]*)?>[:,]? *", "", text)
    text = _MARKUP.sub(_typed, text)
    text = re.sub("|".join(_ENTITIES), lambda entity: _ENTITIES[entity[0]], text)
    return text.encode(errors="replace").decode().strip()


def _typed(markup: re.Match[str]) -> str:
    target, label = markup.groups()
    if target.startswith("!"):
        return label or ""
    if label and target.startswith(("@", "#")):
        return target[0] + label
    return label if label and target.endswith(label) else target
