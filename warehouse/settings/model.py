"""`[model]`: the language model, if there is one."""

from typing import Annotated, Literal

from msgspec import Meta

from warehouse.settings.section import Section


class ModelSettings(Section, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    api: Literal["openai", "anthropic"] = "openai"
    url: str | None = None  # None is the vendor's own.
    api_key_env: str | None = None
    timeout_seconds: Annotated[float, Meta(gt=0, le=3_600)] = 30  # For a whole answer.
    context_tokens: Annotated[int, Meta(ge=800)] = 6_000
    answer_tokens: Annotated[int, Meta(ge=1)] = 700
    lookups: Annotated[int, Meta(ge=0, le=20)] = 3

    def __post_init__(self) -> None:
        # Neither message repeats the value, which may be a secret in the wrong place.
        if self.url is not None and (
            not self.url.startswith(("http://", "https://")) or {"@", "?"} & set(self.url)
        ):
            raise ValueError("`url` must be an http(s) address without credentials or a query")
        if self.api_key_env is not None and not self.api_key_env.isidentifier():
            raise ValueError("`api_key_env` must be the name of an environment variable")
