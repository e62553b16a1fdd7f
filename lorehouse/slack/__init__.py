"""The Slack bot: a thin door onto `ask`, which decides who may see what."""
