"""Each fault is injected while the users work, named by `doctor`, and then got over."""

import json
import os
import signal
import threading
from contextlib import contextmanager, suppress
from unittest import mock

from lorehouse.doctor import origins
from tests.soak.checks import await_sync, problems, repair
from tests.support.cli import HANG_SECONDS, finish
from tests.support.damaging import flip, flip_in_page, truncate
from tests.support.full_disk import NO_ROOM
from tests.support.loopback import HANG_UP, Answer
from warehouse.store.source import SourceStore

_DAMAGE = (
    "damaged|not indexed yet|is not built|must be indexed|Nothing is indexed|nothing is indexed"
)


def kill_a_run_worker(world, users):
    """While it waits for its service, and holds its source's lock."""
    label, released = world.change("buildkite"), threading.Event()

    def kill():
        world.service.until(lambda: asked)
        for pid in _workers(world.service):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    with _answering(world, "buildkite", _held(released, HANG_UP)) as asked:
        users.request_sync("buildkite")
        users.work(during=kill)
    released.set()
    await_sync(world, "buildkite", label)


def kill_a_child(world, users):
    role, service = users.random.choice(["code", "daemon", "ui"]), world.service
    service.wait_until_healthy()
    label = world.change("handbook")

    def kill():
        users.request_sync("handbook")
        os.kill(service.child(role), signal.SIGKILL)

    users.work(during=kill)
    await_sync(world, "handbook", label)
    service.wait_until_healthy()


def kill_serve(world, users):
    label = world.change("shop")

    def kill():
        users.request_sync("shop")
        world.service.stop(signal.SIGKILL)

    users.work(during=kill, excused="no connection")
    world.stop()
    world.start()
    world.service.wait_until_leading()
    await_sync(world, "shop", label)


def fill_the_disk(world, users):
    """It fills up under a run that is waiting for its service."""
    label = world.change("drive")
    with _answering(world, "drive", _held(released := threading.Event(), None)) as asked:
        users.request_sync("drive")
        world.service.until(lambda: asked)
        with world.disk.full(after_writes=users.random.randrange(20)):
            released.set()
            users.work(excused=NO_ROOM)
            with mock.patch.dict(os.environ, world.disk.environment):
                refusal = finish(world.cli.start("doctor", "--repair"))
            assert "the disk is full" in refusal.error
    await_sync(world, "drive", label)
    world.service.wait_until_healthy()


def truncate_a_table(world, users):
    source, table = users.random.choice([("errors", "errors"), ("github", "pulls")])
    truncate(_a_file_of(world, users, source, table))
    _get_over_damage(world, users, f"{source}: store")


def flip_a_bit_in_a_page(world, users):
    """Of the graph, which git can give again, and of recorded builds, which nothing can."""
    flip_in_page(_a_file_of(world, users, "shop", "refs"), users.random)
    flip_in_page(_a_file_of(world, users, "shop-recorded", "test_results"), users.random)
    _get_over_damage(world, users, "shop: store", "shop-recorded: store")


def corrupt_the_index(world, users):
    with world.workspace.lock("search"):
        [meta] = world.workspace.search_dir.glob("*/meta.json")
        segment = users.random.choice(json.loads(meta.read_text())["segments"])["segment_id"]
        part = users.random.choice(["idx", "store", "term", "fast"])
        file = meta.with_name(f"{segment.replace('-', '')}.{part}")
        flip(file, users.random.randrange(file.stat().st_size // 8))
        assert "damaged" in problems(world)["search index"]
        users.work(excused=_DAMAGE, writing=False)  # `record` would wait for the lock.
    repair(world, users, excused=_DAMAGE)


def upset_the_services(world, users):
    """One hangs, one throttles and one returns junk, which repeats the token that it was sent."""
    hanging, throttling, babbling = users.random.sample(["errors", "buildkite", "github"], 3)
    labels = {source: world.change(source) for source in (hanging, throttling, babbling)}
    released, status = threading.Event(), users.random.choice([200, 403])

    def junk(request):
        return Answer(status, {"message": f"<html>{request.headers['Authorization']}"})

    with (
        _answering(world, hanging, _held(released, HANG_UP)) as waiting,
        _answering(world, throttling, lambda _: Answer(429, b"", {"Retry-After": 86_400})),
        _answering(world, babbling, junk),
    ):
        for source in labels:
            users.request_sync(source)
        users.work()
        world.service.until(lambda: waiting)
        for source in (throttling, babbling):
            world.service.until(SourceStore(world.workspace, source).last_failure)
        with mock.patch.object(origins, "PATIENCE_SECONDS", 2):
            named = problems(world)
        released.set()
    assert "did not answer" in named[f"{hanging}: origin"]
    assert "rate limit" in named[f"{throttling}: store"]
    assert "the last sync failed" in named[f"{babbling}: store"]
    repair(world, users)
    for source, label in labels.items():
        await_sync(world, source, label)


FAULTS = (
    *(kill_a_run_worker, kill_a_child, kill_serve, fill_the_disk),
    *(truncate_a_table, flip_a_bit_in_a_page, corrupt_the_index, upset_the_services),
)


def _get_over_damage(world, users, *checks):
    named = problems(world)
    assert all("damaged" in named[check] for check in checks), named
    refusals = len(users.refusals)
    users.work(excused=_DAMAGE, writing=False)
    assert len(users.refusals) > refusals, "no reader came to the damage"
    repair(world, users, excused=_DAMAGE)


def _a_file_of(world, users, source, table):
    store = SourceStore(world.workspace, source)
    return store.data_dir / users.random.choice(store.published().tables[table]).file


def _workers(service):
    return [pid for pid, words in service.descendants().items() if "spawn_main" in words]


def _held(released, answer):
    return lambda _: released.wait(HANG_SECONDS) and answer


@contextmanager
def _answering(world, source, answer):
    """Yields the requests that have met the fault."""
    server, asked = world.services[source], []
    usual, server.before = server.before, lambda request: asked.append(request) or answer(request)
    try:
        yield asked
    finally:
        server.before = usual
