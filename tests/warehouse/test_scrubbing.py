import json
import logging
import os
from base64 import b64encode
from unittest import mock
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warehouse.errors import InputError, one_line
from warehouse.scrubbed_logs import scrub_logs, without_secrets
from warehouse.scrubbing import scrub

ODD = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=3)
QUOTINGS = (
    *(str, repr, ascii, json.dumps, quote),
    lambda text: repr(text.encode()),
    lambda text: text.encode().decode("latin-1"),
    lambda text: " ".join(text.split()),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(ODD, st.sampled_from(QUOTINGS))
def test_no_quoting_shows_a_secret_whatever_it_holds(middle, quoted):
    secret = f"marmalade{middle}sandwiches"
    with mock.patch.dict(os.environ, SHOP_TOKEN=f"{secret}\n"):
        safe = scrub(f"got {quoted(f'<{secret}>')} back")
    assert "marmalade" not in safe and "sandwiches" not in safe
    assert safe.startswith("got ") and safe.endswith(" back")


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_secret_is_found_in_base64(monkeypatch, user):
    monkeypatch.setenv("SHOP_TOKEN", "marmalade-sandwiches")
    encoded = b64encode(f"{user}:marmalade-sandwiches".encode()).decode()
    assert len(scrub(encoded).replace("[REDACTED]", "")) <= 12


def test_the_settings_say_what_is_secret(workspace, monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "marmalade")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:pea%20soup@127.0.0.1:9")
    with workspace.editing_settings() as document:
        document["serve"] = {"webhook_secret_env": "ODDLY_NAMED"}
    workspace.settings()
    said = f"marmalade, pea soup, redis://:abc@host, lore_{'a' * 43}"
    assert str(InputError(said)) == "[REDACTED], [REDACTED], redis://:[REDACTED]@host, [REDACTED]"
    assert one_line(ValueError("marmalade")) == "ValueError: [REDACTED]"


def test_ordinary_errors_and_guesses_at_a_secret_are_left_alone(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "marmalade-sandwiches")
    for said in (
        "marmalade-sandwiche",
        "$GITHUB_TOKEN should hold a GitHub token, but is not set",
        "set it to postgresql://USER:PASSWORD@HOST/DATABASE or redis://:PASSWORD@HOST/NUMBER",
        "Cannot fetch ssh://git@example.com:22/shop.git at 3f2a9c41d07be5566a1c9d3e",
        "no symbol is named auth:src/token.py#Token.refresh; see http://127.0.0.1:8470/docs",
    ):
        assert scrub(said) == said


def test_any_librarys_log_and_every_cause_is_scrubbed(monkeypatch, caplog):
    monkeypatch.setenv("SHOP_TOKEN", secret := "marmalade")
    scrub_logs()
    error = RuntimeError("outer")
    error.__cause__ = ExceptionGroup("several", [KeyError(secret)])
    logging.getLogger("urllib3").error("sent %r", {"key": secret}, exc_info=error)
    logging.getLogger("urllib3").error("sent %d", secret)
    for text in (caplog.text, str(without_secrets(error))):
        assert secret not in text and "KeyError: '[REDACTED]'" in text
    assert without_secrets(plain := KeyError("x")) is plain
