"""`[model]`: the language model, if there is one."""

from typing import Literal

from warehouse.settings.section import Section


class ModelSettings(Section, frozen=True):
    name: str
    api: Literal["openai", "anthropic"] = "openai"
