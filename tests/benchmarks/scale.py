#!/usr/bin/env python3
"""Compare a workspace of 100 repositories and 1,000 builds with a tenth of it. Linux only."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import fleet
from build_history import record_history
from fleet import Repo, compare, compare_bytes, in_turns, median_cost, require
from harness import PRODUCT, Workspace, commit_all, conclude, git
from peak_memory import resident_bytes
from select_time import Cost, cost

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.serving import Service, serving

LEAST_LINES = 3_000_000
BUILDS_PER_REPO, RESULTS_PER_BUILD = 10, 5000
MOST_INDEXING, MOST_MEMORY, MOST_QUERY, MOST_PUSH = 12, 2, 2, 1.25
SAMPLE_SECONDS = 0.05
PUSHES = 5
IDLE_SECONDS = 60

Held = dict[str, bool]


@dataclass(frozen=True)
class Bench:
    folder: Path
    repos: dict[str, Sequence[Repo]]  # By workspace.
    rounds: int

    @property
    def subject(self) -> Path:
        return self.repos["alone"][0].path

    def inside(self, home: str) -> Workspace:
        return Workspace(self.subject, self.folder / home)

    def outside(self, home: str) -> Workspace:
        return Workspace(self.folder, self.folder / home)


def index(bench: Bench) -> Held:
    """The first `sync` of every repository."""
    (small, small_peak), (large, large_peak) = (_first_sync(bench, x) for x in ("tenth", "full"))
    held = compare("indexing", small, large, MOST_INDEXING)
    return held | compare_bytes("peak memory", small_peak, large_peak, MOST_MEMORY)


def _first_sync(bench: Bench, home: str) -> tuple[Cost, int]:
    fleet.new_home(bench.folder / home, bench.repos[home])
    samples, log_file = [], bench.folder / f"{home}.log"

    def watched_sync() -> None:
        env = os.environ | {"LOREHOUSE_HOME": str(bench.folder / home)}
        with (
            log_file.open("w") as log,
            subprocess.Popen([*PRODUCT, "sync"], env=env, stdout=log, stderr=log) as sync,
        ):
            while sync.poll() is None:
                samples.append(resident_bytes(str(sync.pid)))
                time.sleep(SAMPLE_SECONDS)
        require(sync.returncode == 0, f"the first sync failed: {log_file.read_text()[-2000:]}")

    return cost(watched_sync), max(samples)


def builds(bench: Bench) -> Held:
    """Records the history that the later parts are timed with."""
    for home in ("alone", "tenth", "full"):
        if home == "alone":
            fleet.new_home(bench.folder / home, bench.repos[home])
            bench.outside(home).text("sync")
        names = [each.name for each in bench.repos[home]]
        count = BUILDS_PER_REPO * len(names)
        record = partial(
            record_history,
            bench.folder / home,
            builds=BUILDS_PER_REPO,
            results=BUILDS_PER_REPO * RESULTS_PER_BUILD,
        )
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            list(pool.map(record, [[name] for name in names]))
        [row] = bench.outside(home).json("sql", "select count(*) as results from test_results")
        print(f"{home}: {count:,} builds, {row['results']:,} test results", flush=True)
    return {}


def queries(bench: Bench) -> Held:
    """Whole commands, in the subject's checkout and from outside any."""
    held = {}
    with fleet.broken(bench.subject) as fault:
        named = ("--repo", fleet.SUBJECT, "--head", fault)
        for label, query, place, options in (
            ("ask, in a checkout", fleet.ask, bench.inside, ()),
            ("ask, everywhere", fleet.ask, bench.outside, ()),
            ("callers, in a checkout", fleet.callers, bench.inside, ()),
            ("callers, everywhere", fleet.callers, bench.outside, ()),
            ("select, in a checkout", fleet.select, bench.inside, ()),
            ("select, from outside", fleet.select, bench.outside, named),
        ):
            actions = [partial(query, place(home), *options) for home in ("tenth", "full")]
            held |= compare(label, *in_turns(actions, bench.rounds), MOST_QUERY)
    return held


def push(bench: Bench) -> Held:
    """One commit to the subject and a `sync`, against a workspace that holds only the subject."""
    held, homes = {}, ("alone", "full")
    for words in (("sync", fleet.SUBJECT), ("sync",)):
        costs = []
        for _ in range(PUSHES):
            with (bench.subject / fleet.MODULE).open("a") as file:
                file.write(f'\nfunc added{time.time_ns()}() bool {{ return IsFqdn("a.") }}\n')
            commit_all(bench.subject, "Add a function")
            costs.append([cost(partial(bench.outside(home).text, *words)) for home in homes])
        medians = map(median_cost, zip(*costs, strict=True))
        held |= compare(f"push, then `{' '.join(words)}`", *medians, MOST_PUSH)
    head = git(bench.subject, "rev-parse", "HEAD")
    require(bench.outside("full").json("sql", f"from sources where commit = '{head}'"), "no push")
    bench.outside("tenth").text("sync")
    return held


def serve(bench: Bench) -> Held:
    """Requests to a running `serve`, and its load when idle. This part has no bar."""
    for home in ("tenth", "full"):  # Or `serve` would spend its first minutes on these.
        bench.outside(home).text("findings")
        for repo in bench.repos[home]:
            _refresh_wiki(bench.folder / home, repo.name)
    with ExitStack() as stack:
        homes = [bench.folder / home for home in ("tenth", "full")]
        services = [stack.enter_context(serving(x, bench.folder, None, PRODUCT)) for x in homes]
        for service in services:
            service.wait_until_healthy()
        for label, request in _requests(bench).items():
            small, large = in_turns([partial(request, each) for each in services], 3 * bench.rounds)
            times = f"{small.wall * 1000:.0f} ms -> {large.wall * 1000:.0f} ms"
            print(f"{label:28} {times}: {large.wall / small.wall:.2f}x", flush=True)
        before = [_cpu_seconds(each) for each in services]
        time.sleep(IDLE_SECONDS)
        loads = (
            (_cpu_seconds(x) - at) / IDLE_SECONDS for x, at in zip(services, before, strict=True)
        )
        print(f"{'idle, share of one core':28} {' -> '.join(f'{x:.1%}' for x in loads)}")
        sizes = (resident_bytes(str(each.process.pid)) / 1e6 for each in services)
        print(f"{'idle, memory':28} {' -> '.join(f'{x:.0f} MB' for x in sizes)}")
    return {}


def _refresh_wiki(home: Path, repo: str) -> None:
    from warehouse import workspace
    from warehouse.wiki.refreshing import refresh_wiki

    refresh_wiki(workspace.Workspace(home), repo)


def _requests(bench: Bench) -> dict[str, Callable[[Service], object]]:
    with fleet.broken(bench.subject):
        diff = git(bench.subject, "diff") + "\n"
    patch = {"base": git(bench.subject, "rev-parse", "HEAD"), "diff": diff}
    question, name, one = {"question": fleet.QUESTION}, {"name": fleet.SYMBOL}, [fleet.SUBJECT]

    def send(method: str, route: str, **parts: object) -> Callable[[Service], object]:
        return lambda each: each.api.request(method, f"/v1/{route}", **parts).raise_for_status()

    return {
        "served ask, one source": send("POST", "ask", json=question | {"sources": one}),
        "served ask, everywhere": send("POST", "ask", json=question),
        "served callers, one source": send("GET", "graph/callers", params=name | {"source": one}),
        "served callers, everywhere": send("GET", "graph/callers", params=name),
        "served select": send("POST", "select", params={"repo": fleet.SUBJECT}, json=patch),
    }


def _cpu_seconds(service: Service) -> float:
    """Of all its processes, and the children that they have waited for."""
    ticks = 0
    for pid in (service.process.pid, *service.descendants()):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


PARTS = {part.__name__: part for part in (index, builds, queries, push, serve)}
USUAL_PARTS = ("index", "builds", "queries", "push")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all but serve)")
    parser.add_argument("--keep", type=Path, help="work here, so that parts can be run one by one")
    parser.add_argument("--rounds", type=int, default=7, help="of each query")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    with fleet.scratch_folder(options.keep) as folder:
        full = fleet.make_repos(folder / "repos")
        tenth = fleet.tenth_of(full)
        repos = {
            "full": full,
            "tenth": tenth,
            "alone": [x for x in tenth if x.name == fleet.SUBJECT],
        }
        require(fleet.lines_of(full) >= LEAST_LINES, "the corpus is too small")
        print(f"{len(tenth)} -> {len(full)} repositories, ", end="")
        print(f"{fleet.lines_of(tenth):,} -> {fleet.lines_of(full):,} lines", flush=True)
        bench, held = Bench(folder, repos, options.rounds), {}
        for name in options.parts or USUAL_PARTS:
            held |= PARTS[name](bench)
    conclude(fleet.summary(held), all(held.values()))


if __name__ == "__main__":
    main()
