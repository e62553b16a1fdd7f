"""`[slack]`: the bot, and who may see what through it."""

from typing import Annotated

import msgspec

from warehouse.settings.section import Section

EVERY_SOURCE = "*"

_Url = Annotated[str, msgspec.Meta(pattern=r"^https?://\S+$")]


class SlackSettings(Section, frozen=True):
    """The [Slack](slack.md) bot. The variables and `api_url` need a restart, and the others take
    effect on the next question."""

    channels: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """From a channel's id or name to its sources. `["*"]` is every source, later ones included;
    `[]` is none."""
    direct_messages: tuple[str, ...] = ()
    """The sources that any member may ask about in a direct message."""
    connect_channels: tuple[str, ...] = ()
    """Slack Connect channels, by id or name, that get answers. Each must be in `channels` too."""
    allow_guests: bool = False
    """Whether guests may ask, and people from other organisations in `connect_channels`. The latter
    never get direct messages answered."""
    fix_users: tuple[str, ...] = ()
    """The ids of the people who may press **Start fix**."""
    review_channels: tuple[str, ...] = ()
    """The channels, by id or name, where [facts are reviewed](slack.md#reviewing-facts). Each must
    be in `channels` too."""
    questions_per_minute: Annotated[int, msgspec.Meta(ge=0)] = 60
    """How many questions one person may ask. 0 is no limit."""
    bot_token_env: str = "SLACK_BOT_TOKEN"
    """The variable that holds the bot's token."""
    app_token_env: str = "SLACK_APP_TOKEN"
    """The variable that holds the app-level token, for Socket Mode."""
    signing_secret_env: str = "SLACK_SIGNING_SECRET"
    """The variable that holds the signing secret, for events over HTTP."""
    api_url: _Url = "https://slack.com/api/"
    """Where the Web API is."""
