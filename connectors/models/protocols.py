"""How each protocol spells a request and a reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec

from warehouse.language_model import Completion

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Protocol:
    vendor_url: str
    vendor_key_env: str
    endpoint: Callable[[str], str]  # From the base address.
    headers: Callable[[str], dict[str, str]]  # From the key, which may be "".
    conversation: Callable[[str, list[Json]], Json]  # From the system prompt and the messages.
    completion: Callable[[bytes], Completion]


class _Said(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Said
    finish_reason: str | None = None


class _Choices(msgspec.Struct):
    choices: list[_Choice]


class _Block(msgspec.Struct):
    type: str
    text: str = ""


class _Blocks(msgspec.Struct):
    content: list[_Block]
    stop_reason: str | None = None


def _openai_completion(body: bytes) -> Completion:
    choices = msgspec.json.decode(body, type=_Choices).choices[:1]
    text = "".join(each.message.content or "" for each in choices)
    return Completion(text, any(each.finish_reason == "length" for each in choices))


def _anthropic_completion(body: bytes) -> Completion:
    reply = msgspec.json.decode(body, type=_Blocks)
    text = "".join(block.text for block in reply.content if block.type == "text")
    return Completion(text, reply.stop_reason == "max_tokens")


PROTOCOLS = {
    "openai": Protocol(
        vendor_url="https://api.openai.com/v1",
        vendor_key_env="OPENAI_API_KEY",
        endpoint=lambda base: f"{base.removesuffix('/chat/completions')}/chat/completions",
        headers=lambda key: {"Authorization": f"Bearer {key}"} if key else {},
        conversation=lambda system, messages: {
            "messages": [{"role": "system", "content": system}, *messages]
        },
        completion=_openai_completion,
    ),
    "anthropic": Protocol(
        vendor_url="https://api.anthropic.com",
        vendor_key_env="ANTHROPIC_API_KEY",
        endpoint=lambda base: f"{base.removesuffix('/messages').removesuffix('/v1')}/v1/messages",
        headers=lambda key: (
            {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        ),
        conversation=lambda system, messages: {"system": system, "messages": messages},
        completion=_anthropic_completion,
    ),
}
