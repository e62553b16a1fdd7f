"""A task from request to close, in a real checkout."""

from dataclasses import replace

import pytest

from lorehouse.memory.learning import learn
from lorehouse.memory.place import find_place
from lorehouse.memory.storage import notebook_of
from lorehouse.memory.worktrees import add_worktree, merge_worktree
from lorehouse.tasks.steps import advance_task, close_task, list_tasks, show_task, start_task
from lorehouse.tasks.text import task_text
from tests.support.cli import Cli
from tests.support.fixing import index
from tests.support.memory import ADA, AGENT, added_place
from tests.support.samples import SHOP
from warehouse.errors import InputError
from warehouse.search.index import update_index

TEST = "from shop.billing import charge_card\n\ndef test_charge():\n    charge_card(None)\n"
EDIT = {"shop/billing.py": SHOP["shop/billing.py"].replace("order.total", "order.net")}


@pytest.fixture
def place(workspace, shop):
    shop.commit({"tests/test_billing.py": TEST})
    index(workspace, shop)
    update_index(workspace, "shop")
    return added_place(workspace, shop)


def test_a_task_goes_from_request_to_close(place, shop):
    cli = Cli(place.workspace.home, shop.path)
    known = learn(place, ADA, "The total includes tax", ["charge_card"]).fact
    learn(place, ADA, "Parcels weigh three", ["Parcel.weigh"])
    shop.write({"scratch.py": "def before_the_task(): ...\n"})
    about = ("--symbol", "charge_card", "--symbol", "net_of", "--agent", "claude")
    started = cli.json("task", "start", "Charge the net amount", *about)
    assert (started["next"], started["task"]["trust"].get("doubts")) == ("research", None)
    assert "no symbol 'net_of'" in started["notes"][0]

    researched = cli.json("task", "research", "--agent", "claude")
    assert "order.total" in researched["context"]
    assert researched["task"]["evidence"]["memory"]["items"][0] == known.id
    assert researched["task"]["evidence"]["history"]["found"] == 1
    assert researched["standings"]["errors"] == "not configured"

    task = started["task"]["id"]
    added = advance_task(place, AGENT, task, "research", "Tax", consulted={"errors": "the logs"})
    assert (added.standings["errors"], added.standings["code"]) == ("claimed", "consulted")
    assert (added.context, added.next) == ("", "decide")
    decided = advance_task(
        place, AGENT, None, "decide", "Use net", paths=["README.md"], remember=True
    )
    assert notebook_of(place).fact(decided.task.decision_fact).status == "suggested"

    shop.write(EDIT)
    built = advance_task(place, AGENT, None, "build").task.build
    assert built.changed == ("shop/billing.py#charge_card",)
    assert built.tests == ("tests/test_billing.py::test_charge",)
    closed = close_task(place, AGENT, None, "Done")
    assert [(each.note, each.state) for each in closed.task.outdated] == [(known.id, "stale")]
    assert show_task(place, task[:4]).task == closed.task
    assert "errors: claimed: the logs" in cli.ok("task", "show", task).out
    assert cli.ok("task", "list").out == "no open tasks\n"
    assert notebook_of(place).problems() == []


def test_the_trust_check_says_what_is_behind_stale_or_disputed(place, shop, workspace):
    stale = learn(place, ADA, "The total includes tax", ["charge_card"]).fact
    one = learn(place, ADA, "It is in pounds", ["Parcel.weigh"]).fact
    other = learn(place, ADA, "It is in kilos", ["Parcel.weigh"], contradicts=[one.id]).fact
    shop.commit(EDIT)
    with workspace.editing_settings() as document:
        document["sources"]["plans"] = {"kind": "docs", "location": "/plans"}
    place = added_place(workspace, shop)
    reply = start_task(place, ADA, "Tidy up", paths=["shop"])
    text = task_text(reply)
    assert "shop: the index is behind main: run `lorehouse sync`" in text
    assert "plans: it has never been synced" in text
    assert f"{stale.id} (The total includes tax) is stale" in text
    assert f"is disputed by {other.id}" in text
    assert "plans" not in task_text(show_task(place, None, visible=["shop"]))


def test_tasks_follow_a_worktree_and_bad_input_changes_nothing(place, workspace, tmp_path):
    add_worktree(place, "topic", tmp_path / "topic")
    private = find_place(workspace, None, tmp_path / "topic")
    task = start_task(private, ADA, "Try it").task
    for step, text, options in [
        ("decide", " ", {}),
        ("ship", "", {}),
        ("build", "", {"remember": True}),
        ("check", "", {"paths": ["../outside"]}),
        ("check", "", {"visible": ["other"]}),
        ("research", "", {"consulted": {"rumour": "heard it"}}),
        ("research", "", {"not_applicable": {"errors": " "}}),
    ]:
        with pytest.raises(InputError):
            advance_task(private, ADA, None, step, text, **options)
    with pytest.raises(InputError, match="no task of yours"):
        close_task(private, AGENT, None)
    assert (list_tasks(private).tasks, list_tasks(place).tasks) == ([task], [])

    merge_worktree(private, force=True)
    served = replace(place, checkout=None)
    assert close_task(served, ADA, task.id, "No need", abandon=True).task.state == "abandoned"
    with pytest.raises(InputError, match="already abandoned"):
        advance_task(place, ADA, task.id, "check")


def test_a_task_is_not_blamed_for_edits_that_came_before_it(place, shop):
    learn(place, ADA, "The total includes tax", ["charge_card"])
    own = learn(place, ADA, "It passes no order", ["test_charge"]).fact
    shop.write(EDIT)
    start_task(place, ADA, "Tidy the test")
    shop.write({"tests/test_billing.py": TEST.replace("None", "1")})
    closed = close_task(place, ADA, None)
    assert [each.note for each in closed.task.outdated] == [own.id]
    assert "the tests also cover edits that were made before this task began" in closed.notes
