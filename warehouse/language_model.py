"""What the warehouse needs of a language model. A connector hands one in."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from warehouse.errors import LorehouseError


class ModelError(LorehouseError):
    """The message holds no secret, address or prompt, so anyone who asked may see it."""


class ModelTimeoutError(ModelError):
    def __init__(self) -> None:
        super().__init__("the language model did not answer in time")


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Completion(NamedTuple):
    text: str
    is_cut_short: bool = False  # By `max_tokens`.


class LanguageModel(Protocol):
    def complete(
        self, system: str, messages: Sequence[Message], *, max_tokens: int, seconds: float
    ) -> Completion:
        """Returns or raises ModelError within `seconds`, retries included."""
        ...


def tokens_in(text: str) -> int:
    """An estimate that needs no tokenizer, and errs high for code and prose."""
    return len(text.encode(errors="replace")) // 3 + 1
