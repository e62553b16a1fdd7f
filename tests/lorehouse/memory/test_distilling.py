import io
import json

import pytest

from tests.support.memory import added_place, indexed_place, texts
from tests.support.models import KEY, fake_model, use_model

NOTES = "Spent the morning in billing. charge_card retries twice. We agreed to use cents.\n"
RETRIES = {"text": "It retries twice", "kind": "gotcha", "quote": "charge_card retries twice"}
CENTS = {"text": "Use cents", "kind": "decision", "quote": "agreed to use cents"}


@pytest.fixture
def place(workspace, shop):
    return added_place(workspace, shop)


@pytest.fixture
def model(workspace, place, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    with fake_model() as server:
        use_model(workspace, server.url, context_tokens=800)
        yield server


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.md").write_text(NOTES)
    return tmp_path / "notes.md"


def test_what_the_model_says_is_checked_and_only_suggested(cli, model, workspace, shop, notes):
    place = indexed_place(workspace, shop)
    proposed = [
        RETRIES | {"sources": ["shop/billing.py#charge_card"], "status": "kept", "author": "ada"},
        CENTS,
        CENTS | {"text": "Use cents."},
        RETRIES,
        RETRIES | {"sources": ["shop/invented.py:1-2"]},
        CENTS | {"quote": "we agreed to use floats"},
        CENTS | {"kind": "verdict"},
        CENTS | {"confidence": 7},
        "\ud800",
    ]
    model.replies = [f"Here you are:\n```json\n{json.dumps(proposed)}\n```"]
    distilled = cli.json("memory", "distil", notes)
    facts = [each["fact"] for each in distilled["candidates"]]
    assert [(x["status"], x["author"]) for x in facts] == [("suggested", "m")] * 2
    assert texts(place) == ["It retries twice", "Use cents"]
    reasons = " ".join(each["reason"] for each in distilled["dropped"])
    assert len(distilled["dropped"]) == 6
    for reason in ("needs evidence", "no file", "quotes nothing", "malformed", "from 0 to 1"):
        assert reason in reasons


def test_long_notes_are_sent_in_parts_without_their_secrets(cli, model, monkeypatch):
    secret = "ghp_" + "aB3dE5fG7hI9" * 3
    notes = f"{NOTES}\n" * 30 + f"The token is {secret}"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(notes.encode())))
    model.replies = [f'[{json.dumps(CENTS)}, {{"text": "cut sh', "[]"]
    said = cli.ok("memory", "distil", "-").out
    assert "Suggested as" in said and "cut short" in said
    sent = "".join(map(model.prompt, range(len(model.requests))))
    assert len(model.requests) > 1 and sent.count(NOTES.strip()) == 30 and secret not in sent


def test_a_reply_that_is_no_list_is_a_failure(cli, model, place, notes):
    model.replies = ["I cannot help with that."]
    failed = cli.run("memory", "distil", notes)
    assert failed.code == 1 and "did not reply with a list" in failed.error and not texts(place)


def test_it_needs_a_model(cli, place, notes):
    assert "needs a language model" in cli.run("memory", "distil", notes).error
