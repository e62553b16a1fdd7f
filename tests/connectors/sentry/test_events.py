import random

import msgspec
import pytest
import sentry_sdk

from connectors.sentry.events import read_event
from tests.support.sentry import as_rest, crash
from warehouse.errors import InputError

KEY = "ghp_" + "a1B2" * 9


def test_a_real_sdks_event_reads_the_same_in_both_shapes(sentry):
    client = sentry_sdk.Client(sentry.dsn, release="shop@1.2.3", default_integrations=False)
    try:
        try:
            {}["price"]
        except KeyError as error:
            raise ValueError("no total") from error
    except ValueError as error:
        client.capture_event(*sentry_sdk.utils.event_from_exception(error, client.options))
    client.close(timeout=60)
    [group] = sentry.issues.values()
    event = read_event(group.event)
    assert event == read_event(as_rest(group.event))
    assert [each.type for each in event.exceptions] == ["KeyError", "ValueError"]
    assert event.exceptions[0].frames[-1].context_line.strip() == '{}["price"]'
    assert (event.title, event.release) == ("ValueError: no total", "shop@1.2.3")


def test_normalised_tags_and_times_are_read():
    event = read_event(crash(timestamp=86400.5, tags=[["environment", "live"], None]))
    assert (event.environment, event.at.day) == ("live", 2)


def test_a_group_is_not_the_bug_and_a_stack_may_be_a_threads():
    group = {"type": "ExceptionGroup", "mechanism": {"is_exception_group": True}}
    threads = [
        {"stacktrace": {"frames": [{"function": name}]}, "crashed": name == "busy"}
        for name in ("idle", "busy")
    ]
    raw = {"exception": {"values": [{"type": "OSError"}, group]}, "threads": {"values": threads}}
    for shape in (raw, as_rest(raw)):
        [raised] = read_event(shape).exceptions
        assert (raised.type, raised.frames[0].function) == ("OSError", "busy")
    plain = read_event({"event_id": "1", "logentry": {"formatted": "disk is full"}})
    assert (plain.title, plain.exceptions) == ("disk is full", ())


@pytest.mark.parametrize(
    "private",
    [
        *(KEY, "ada@example.org", "203.0.113.9", "2001:db8::8a2e:7334", "4111 1111 1111 1111"),
        *("078-05-1120", "+44 20 7946 0958", "DE89370400440532013000"),
    ],
)
def test_private_text_is_in_no_message_title_or_line(private):
    raw = crash(
        ("a.py", "f", 1, f"send('{private}')"), value=f"bad {private}.", transaction=private
    )
    for shape in (raw, as_rest(raw)):
        event = read_event(shape)
        assert private not in repr(event)
        assert event.exceptions[0].message == "bad [REDACTED]."


def test_what_the_event_calls_private_is_dropped_wherever_it_is_repeated():
    raw = crash(
        ("/home/adal/shop/a.py", "f", 1),
        value="Ada King sent opensesame to /pay?ref=r77, {'phone': '5550100'}",
        user={"name": "Ada King", "id": "u-991"},
        request={"data": {"password": "opensesame", "note": "a gift"}},
        breadcrumbs={"values": [{"message": "crumb"}]},
    )
    for shape in (raw, as_rest(raw)):
        kept = repr(read_event(shape))
        for word in ("Ada", "adal", "opensesame", "r77", "5550100", "u-991", "gift", "crumb"):
            assert word not in kept


@pytest.mark.parametrize("text", ["a[1::2]", "127.0.0.1:80", "at 12:30:45", "order 1790000000000"])
def test_ordinary_text_is_kept(text):
    [raised] = read_event(crash(("a.py", "f", 1, text), value=text)).exceptions
    assert raised.message == raised.frames[0].context_line == text


def test_any_field_may_be_missing_or_wrong():
    chance = random.Random(1)

    def spoiled(value):
        if chance.random() < 0.12:
            return chance.choice([None, 7, -1e99, "\ud83d\0", [], [[1]], {}, True])
        if isinstance(value, dict):
            return {key: spoiled(each) for key, each in value.items()}
        return [*map(spoiled, value)] if isinstance(value, list) else value

    raw = crash(("a.py", "f", 1, "x"), release="1", timestamp=5, user={"name": "Ada King"})
    for shape in [raw, as_rest(raw)] * 200:
        event = read_event({key: spoiled(each) for key, each in shape.items()})
        stored = msgspec.json.decode(msgspec.json.encode(event), type=type(event))
        assert stored == event
    with pytest.raises(InputError, match="not a Sentry event"):
        read_event({"name": "a package"})
