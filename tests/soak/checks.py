"""What must hold after each fault, and at the end."""

import json
import shutil
import time

from dagster._core.scheduler.instigation import InstigatorStatus

from pipelines.instance import open_instance
from tests.soak.world import LISTINGS
from tests.support.cli import HANG_SECONDS, Cli
from tests.support.contents import results_of, tables_of
from tests.support.serving import WEBHOOK_SECRET
from warehouse.search.index import indexed_versions
from warehouse.settings import SOURCE_KINDS
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_MOST_FLOODING_REQUESTS = 5_000
_KEPT = {
    "shop": ("sql", LISTINGS["shop"][1]),
    "result": ("sql", "select name from test_results"),
    "fact": ("memory", "list", "--limit", 1000),
    "decision": ("decisions",),
    "token": ("token", "list"),
}


def problems(world, *options):
    result = world.cli.run("doctor", "--json", *options)
    world.printed.append(result.out + result.err)
    assert result.out, result.err
    return {x["name"]: x["detail"] for x in json.loads(result.out)["checks"] if not x["ok"]}


def repair(world, users, excused=None):
    """Beside `serve`, and while people read and write."""
    users.work(excused=excused, during=lambda: problems(world, "--repair"))
    await_health(world)


def await_health(world):
    """A sync that is under way looks, for a moment, like an index that is behind."""
    deadline = time.monotonic() + HANG_SECONDS
    while named := problems(world):
        assert time.monotonic() < deadline and list(named) == ["search index"], named
        time.sleep(5)


def await_first_polls(world):
    """They are the only ones, so from then on just a request or a retry starts a sync."""

    def have_polled():
        with open_instance(world.workspace) as instance:
            states = [x for x in instance.all_instigator_state() if x.name.endswith("_freshness")]
        return sum(bool(each.instigator_data.cursor) for each in states) == len(SOURCE_KINDS)

    world.service.until(lambda: time.sleep(1) or have_polled())


def stop_upkeep(world):
    """Findings, the wiki and the nightly runs, which would be a third of all runs."""
    with open_instance(world.workspace) as instance:
        for state in instance.all_instigator_state():
            if not state.name.endswith("_freshness"):
                instance.update_instigator_state(state.with_status(InstigatorStatus.STOPPED))


def await_sync(world, source, label):
    """The request was accepted, so nobody has to make it again."""
    store, seen = SourceStore(world.workspace, source), []

    def has_arrived():
        manifest = store.published()
        if not manifest or manifest.version in seen or store.last_failure():
            return False
        if indexed_versions(world.workspace).get(source) != manifest.version:
            return False
        seen.append(manifest.version)
        return label in world.cli.ok("sql", LISTINGS[source][1], "--json").out

    world.service.until(has_arrived)
    world.ledgers[source].owe(label)


def excess_is_refused(world, users):
    api, token = world.service.api, {"Authorization": f"Bearer {users.make_token()}"}
    replies = [api.post("/v1/ask", json={"question": "why? " * 400_000}, headers=token)]
    assert replies[0].status_code == 413
    for _ in range(_MOST_FLOODING_REQUESTS):
        users.count(users.requests, "flood")
        if (reply := api.get("/v1/search", headers=token)).status_code == 429:
            break
    assert reply.status_code == 429 and reply.headers["Retry-After"]
    users.refusals += [f"{each.status_code} {each.text}" for each in (*replies, reply)]


def tokens_still_admit(users):
    for token in users.tokens.values():
        users.send("GET", "/v1/decisions", token=token)


def a_backup_holds_what_was_acknowledged(world, users):
    """It is taken while people write."""
    archive, owed = world.folder / "backup.tar", {x: world.ledgers[x].owed() for x in _KEPT}
    users.work(during=lambda: world.cli.ok("backup", archive))
    restored = Cli(world.folder / "restored", world.cli.cwd)
    restored.ok("restore", archive)
    for ledger, command in _KEPT.items():
        world.ledgers[ledger].judge(restored.ok(*command, "--json").out, owed[ledger])


def tables_equal_a_fresh_sync(world, fresh):
    """Recorded builds and notes have no origin, so they are copied. Their ledgers judge them."""
    world.cli.ok("sync")
    for name in ("lorehouse.toml", "memory/shop", "store/shop-recorded"):
        old, new = world.cli.home / name, fresh.home / name
        (shutil.copytree if old.is_dir() else shutil.copy)(old, new)
    fresh.ok("sync")
    ours, theirs = tables_of(world.workspace), tables_of(Workspace(fresh.home))
    del ours["stored_error_bases"]  # It names versions of the tables, which are random.
    assert {
        x: (ours[x] - theirs[x], theirs[x] - ours[x]) for x in ours if ours[x] != theirs[x]
    } == {}
    texts = ["walrus", "charge card"]
    assert results_of(world.workspace, texts) == results_of(Workspace(fresh.home), texts)


def no_secret_is_shown(world, users):
    """In any file of the workspace, which takes in the logs and Dagster's events, or any output."""
    secrets = {WEBHOOK_SECRET, *world.secrets(), *users.tokens.values()}
    texts = {x: x.read_bytes() for x in world.cli.home.rglob("*") if x.is_file()}
    assert any(b"STEP_FAILURE" in content for content in texts.values())
    said = [*world.printed, *users.refusals, *(each.shown for each in world.slack.posted)]
    texts["output"] = "\n".join(said).encode()
    assert [(at, x) for at, text in texts.items() for x in secrets if x.encode() in text] == []
