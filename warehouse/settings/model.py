"""`[model]`: the language model, if there is one."""

from typing import Annotated, Literal

from msgspec import Meta

from warehouse.settings.section import Section


class ModelSettings(Section, frozen=True):
    """The language model that words [answers](answers.md). Without this section, none is used."""

    name: Annotated[str, Meta(min_length=1)]
    """The model, as its server names it."""
    api: Literal["openai", "anthropic"] = "openai"
    """`"openai"` is any OpenAI-compatible server."""
    url: str | None = None
    """The base address. Unset, it is the vendor's."""
    api_key_env: str | None = None
    """The variable that holds the key. Unset, the vendor's usual variable is read, unless there is
    a `url`."""
    timeout_seconds: Annotated[float, Meta(gt=0, le=3_600)] = 30
    """One deadline for all requests, retries and look-ups of an answer."""
    context_tokens: Annotated[int, Meta(ge=800)] = 6_000
    """The most in one prompt, estimated at 3 bytes a token."""
    answer_tokens: Annotated[int, Meta(ge=1)] = 700
    """The most in one reply. Raise it for a reasoning model."""
    lookups: Annotated[int, Meta(ge=0, le=20)] = 3
    """How many further look-ups the model may ask for."""

    def __post_init__(self) -> None:
        # Neither message repeats the value, which may be a secret in the wrong place.
        if self.url is not None and (
            not self.url.startswith(("http://", "https://")) or {"@", "?"} & set(self.url)
        ):
            raise ValueError("`url` must be an http(s) address without credentials or a query")
        if self.api_key_env is not None and not self.api_key_env.isidentifier():
            raise ValueError("`api_key_env` must be the name of an environment variable")
