"""`[slack]`: the bot, and who may see what through it."""

from typing import Annotated

import msgspec

from warehouse.settings.section import Section

EVERY_SOURCE = "*"

_Url = Annotated[str, msgspec.Meta(pattern=r"^https?://\S+$")]


class SlackSettings(Section, frozen=True):
    # A channel's id or name, and the sources that it may see. An empty list is none of them.
    channels: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    direct_messages: tuple[str, ...] = ()
    connect_channels: tuple[str, ...] = ()  # Answered though other organisations read them.
    allow_guests: bool = False
    fix_users: tuple[str, ...] = ()  # The ids of those who may press "Start fix".
    review_channels: tuple[str, ...] = ()  # Where suggestions and disagreements are posted.
    bot_token_env: str = "SLACK_BOT_TOKEN"
    app_token_env: str = "SLACK_APP_TOKEN"
    signing_secret_env: str = "SLACK_SIGNING_SECRET"
    api_url: _Url = "https://slack.com/api/"
