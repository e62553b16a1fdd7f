"""`[slack]`: the bot, and who may see what through it."""

from warehouse.settings.section import Section


class SlackSettings(Section, frozen=True):
    bot_token_env: str = "SLACK_BOT_TOKEN"
    app_token_env: str = "SLACK_APP_TOKEN"
    signing_secret_env: str = "SLACK_SIGNING_SECRET"
