"""A language model behind an HTTP endpoint."""

import os
import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

import httpx
import msgspec

from connectors.http.client import certificates
from connectors.models.protocols import PROTOCOLS, Json
from warehouse.language_model import Completion, Message, ModelError, ModelTimeoutError
from warehouse.settings.model import ModelSettings

_ATTEMPTS = 3
_PAUSE_SECONDS = 0.5
_MOST_BYTES = 4_000_000
_PASSING = (408, 429, 500, 502, 503, 504, 529)
_HINTS = {
    400: "check `name` and `context_tokens` in [model]",
    401: "check the API key",
    403: "check the API key",
    404: "check `url`, `api` and `name` in [model]",
    429: "it is over its rate limit or quota",
}
# Some servers leave a reasoning model's thoughts in its text.
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class _Response(NamedTuple):
    status: int
    retry_after: str
    body: bytes


class HttpModel:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._protocol = PROTOCOLS[settings.api]

    def complete(
        self, system: str, messages: Sequence[Message], *, max_tokens: int, seconds: float
    ) -> Completion:
        if seconds <= 0:
            raise ModelTimeoutError
        said = [{"role": each.role, "content": each.text} for each in messages]
        request = {"model": self._settings.name, "max_tokens": max_tokens}
        request |= self._protocol.conversation(system, said)
        deadline = time.monotonic() + seconds
        outcome: Future[Completion] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._exchange(request, deadline))
            except Exception as error:
                outcome.set_exception(error)

        # httpx limits each read, not their sum, and does not limit a name lookup at all.
        threading.Thread(target=work, daemon=True).start()
        try:
            return outcome.result(seconds)
        except TimeoutError:
            raise ModelTimeoutError from None

    def _exchange(self, request: Json, deadline: float) -> Completion:
        for attempt in range(1, _ATTEMPTS + 1):
            status, retry_after, body = self._post(request, deadline)
            if status == httpx.codes.OK:
                return self._completion(body)
            if status == 400 and b"max_completion_tokens" in body and "max_tokens" in request:
                # OpenAI's newer models take only this name, which other servers may ignore.
                request["max_completion_tokens"] = request.pop("max_tokens")
                continue
            pause = float(retry_after) if retry_after.isdecimal() else _PAUSE_SECONDS * attempt
            if (
                status not in _PASSING
                or attempt == _ATTEMPTS
                or time.monotonic() + pause > deadline
            ):
                break
            time.sleep(pause)
        # The body stays out of the message: servers echo keys and prompts.
        hint = f": {_HINTS[status]}" if status in _HINTS else ""
        raise ModelError(f"the language model answered HTTP {status}{hint}")

    def _post(self, request: Json, deadline: float) -> _Response:
        url = self._protocol.endpoint((self._settings.url or self._protocol.vendor_url).rstrip("/"))
        headers = self._protocol.headers(self._key())
        seconds = max(deadline - time.monotonic(), 0.001)
        body = b""
        try:
            with (
                httpx.Client(verify=certificates(), timeout=seconds) as client,
                client.stream("POST", url, json=request, headers=headers) as response,
            ):
                for piece in response.iter_bytes():
                    body += piece
                    if time.monotonic() > deadline:
                        raise ModelTimeoutError
                    if len(body) > _MOST_BYTES:
                        raise ModelError("the language model's reply is too large")
        except httpx.TimeoutException:
            raise ModelTimeoutError from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            cause = type(error).__name__
            raise ModelError(f"the language model could not be reached ({cause})") from None
        return _Response(response.status_code, response.headers.get("Retry-After", ""), body)

    def _key(self) -> str:
        # A vendor's key goes to another address only if the settings say so.
        usual = None if self._settings.url else self._protocol.vendor_key_env
        if not (variable := self._settings.api_key_env or usual):
            return ""
        if not (key := os.environ.get(variable, "").strip()):
            which = "the variable that `api_key_env` names" if variable != usual else usual
            raise ModelError(f"the language model has no key: set {which}")
        return key

    def _completion(self, body: bytes) -> Completion:
        try:
            text, is_cut_short = self._protocol.completion(body)
        except (msgspec.DecodeError, UnicodeDecodeError):
            api = self._settings.api
            raise ModelError(f"the language model's reply is not in the {api} format") from None
        return Completion(_THOUGHTS.sub("", text).strip(), is_cut_short)
