"""Syncs a large Sentry project from a loopback server, through kills, 429s and 500s.

python tests/benchmarks/sentry_scale.py [ISSUES]
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from connectors.http.errors import ServiceError
from connectors.sentry import source as connector
from lorehouse.graphs import Version, query_graph
from tests.support.loopback import TOKEN, Answer, Time
from tests.support.sentry import Sentry, crash, sentry_source
from tests.support.services import TOKEN_ENV
from tests.support.trees import store_files
from warehouse.answers.ask import ask
from warehouse.graph.queries.impact import impact
from warehouse.progress import unwatched
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

FILES, FUNCTIONS = 50, 20


def fill(workspace, sentry, count):
    text = "".join(f"def step_{n}(order):\n    return order[{n}]\n" for n in range(FUNCTIONS))
    store_files(workspace, {f"shop/part_{n}.py": text for n in range(FILES)}, "shop")
    for n in range(count):
        step = n // FILES % FUNCTIONS
        frame = (f"shop/part_{n % FILES}.py", f"step_{step}", 2 * step + 2, f"return order[{step}]")
        status = "resolved" if n % 5 == 4 else "unresolved"
        sentry.add(crash(frame, value=f"case {n}"), ago=n * 300, users=n % 97, status=status)
    return sentry_source(workspace, sentry, repo="shop")


def killed_pull(source, pattern, after, batch):
    """Pull in a process of its own, which gets SIGKILL while it waits for an answer."""
    server, left = source.server, [after]

    def before(request):
        left[0] -= request.path.endswith(pattern)
        if left[0] == 0:
            child.kill()

    words = [__file__, "--pull", source.workspace.home, server.time.now, batch]
    child = subprocess.Popen([sys.executable, *map(str, words)], cwd=Path(__file__).parents[2])
    server.before = before
    assert child.wait() == -signal.SIGKILL
    server.before = lambda request: None


def troubled_pull(source, count):
    """Every 97th answer is a 429 and every 89th a 500, and there is one outage."""
    server, seen = source.server, [0]

    def before(request):
        seen[0] += 1
        if seen[0] % 97 == 0:
            reset = {"X-Sentry-Rate-Limit-Reset": int(server.time.now) + 1}
            return Answer(429, {"detail": "slow"}, reset | {"X-Sentry-Rate-Limit-Remaining": 0})
        is_outage = count // 4 <= seen[0] < count // 4 + 12
        return Answer(500) if is_outage or seen[0] % 89 == 0 else None

    server.before, failures = before, 0
    while True:
        try:
            source.pull()
            break
        except ServiceError:
            failures += 1
            assert failures < 5
    server.before = lambda request: None
    return failures


def check_whole(source):
    """Each issue once in each table, with its own event."""
    groups = source.server.issues.values()
    assert sorted(source.rows("select id, status from errors")) == sorted(
        (each.id, each.status) for each in groups
    )
    for table, key in [("error_events", "issue"), ("error_places", "issue"), ("documents", "path")]:
        counts = source.rows(f"select count(*), count(distinct {key}) from stored_{table}")
        assert counts == [(len(groups), len(groups))], table
    mixed = """select issue from stored_errors join stored_error_events using (issue)
               where not contains(event, '"' || title || '"')"""
    assert source.rows(mixed) == []


def _pull(home, now, batch):
    store, clock = SourceStore(Workspace(Path(home)), "errors"), Time()
    clock.now, connector.BATCH_EVENTS = float(now), int(batch)
    with store.lock():
        connector.pull(store, unwatched, clock.clock)


def _measure(label, server, work):
    server.requests.clear()
    started = time.process_time()
    result = work()
    cost = f"{len(server.requests):,} requests, {len(server.paths('/events/')):,} for events"
    print(f"{label}: {cost}, {time.process_time() - started:.2f} CPU s -> {result}", flush=True)


def main(count):
    os.environ[TOKEN_ENV] = TOKEN
    with tempfile.TemporaryDirectory() as home, Sentry() as sentry:
        workspace = Workspace(Path(home))
        source = fill(workspace, sentry, count)
        for pattern, after in (("/issues/", count // 200), ("/latest/", count // 10)):
            killed_pull(source, pattern, after, connector.BATCH_EVENTS)
            held = source.column("select count(*) from errors")[0]
            events = source.column("select count(*) from stored_error_events")[0]
            print(f"killed at request {after:,} for {pattern}: {held:,} issues, {events:,} events")
        print(f"with 429s and 500s: finished after {troubled_pull(source, count)} failed sync")
        check_whole(source)
        print("nothing is lost or doubled", flush=True)
        clock = sentry.time.clock
        _measure("no changes", sentry, lambda: connector.has_news(source.store, clock))
        sentry.issues["1001"].status = "resolved"
        _measure("one resolved", sentry, source.pull)
        sentry.time.tick(7 * 3600)
        _measure("full comparison", sentry, source.pull)
        name = "shop/part_1.py:step_1"
        _measure(
            "impact",
            sentry,
            lambda: query_graph(workspace, Version(), lambda x: impact(x, name)).total_errors,
        )
        question = "what is failing in part_1.py?"
        _measure("ask", sentry, lambda: ask(workspace, question).answer.partition("\n")[0])
        store_files(workspace, {"shop/part_1.py": "def step_1(order):\n    return 1\n"}, "shop")
        _measure("after a commit", sentry, source.pull)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--pull"]:
        _pull(*sys.argv[2:])
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
