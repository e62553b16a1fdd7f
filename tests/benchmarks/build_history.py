#!/usr/bin/env python3
"""Record 1,000 builds and 5 million test results, and compare the costs with a tenth's."""

import argparse
import json
import os
import random
import resource
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from hashlib import sha1
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from filelock import FileLock
from harness import CACHE, PRODUCT, commit_all, conclude, git, run, unpacked
from select_time import cost

from connectors.recorded.uploads import Run, Upload
from connectors.staging import stage_repo
from lorehouse.recording import record
from lorehouse.sources import add_repo
from warehouse.repos.steps import publish_graph
from warehouse.search.index import update_index
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

FLASK = {"registry": "pypi", "package": "flask", "version": "3.1.1"}
BUILDS, TESTS = (100, 1_000), 5_000
REPOS = {"one": (1, 1), "spread": (10, 100)}
COMMANDS = (
    ("select", "--base", "main"),
    ("select", "--base", "main", "--shard", "1/2"),  # By the durations in the history.
    ("callers", "get_debug_flag"),
    ("ask", "--all", "how are sessions signed?"),
    ("ask", "--all", "why is main red?"),
    ("ask", "--all", "which tests are flaky?"),
    ("ask", "--all", "what are the slowest tests?"),
    ("ask", "--all", "is test_session_path flaky?"),
)

NOUNS = "order invoice session token cart refund report upload schema queue user price".split()  # noqa: SIM905
VERBS = "rejects keeps parses retries rounds merges expires sorts renders validates".split()  # noqa: SIM905
FLAKY_SHARE, SKIPPED_SHARE = 0.004, 0.02  # Of a suite's tests.
FLAKE_CHANCE = 0.1  # For a flaky test, in one build.
BREAK_CHANCE, MEND_CHANCE = 0.08, 0.4  # For one build.
RENAMED_PER_BUILD = 2


class Case(NamedTuple):
    classname: str
    name: str
    seconds: float
    temper: str  # "steady", "flaky" or "skipped".


def record_history(
    home: Path, repos: Sequence[str], builds: int, results: int, seed: int = 0
) -> list[float]:
    """Deal `builds` out among synced `repos`, and return the CPU seconds that each took to record.

    Each has `results // builds` tests, and a flake adds a result. A repository's last build is of
    its indexed commit.
    """
    workspace, costs = Workspace(home), []
    streams = [
        _builds(workspace, repo, len(range(n, builds, len(repos))), results // builds, seed)
        for n, repo in enumerate(repos)
    ]
    for n in range(builds):
        said, report = next(streams[n % len(repos)])
        started = time.process_time()
        record(workspace, repos[n % len(repos)], said, [Upload("junit.xml", report)])
        costs.append(time.process_time() - started)
    return costs


def _builds(
    workspace: Workspace, repo: str, count: int, tests: int, seed: int
) -> Iterator[tuple[Run, bytes]]:
    """The suite is made afresh for each, so that many repositories cost this process no memory."""
    chance, broken = random.Random(f"{seed} {repo} builds"), set[int]()
    indexed = Snapshot.newest(workspace, [repo]).manifests[repo]
    real = _real_tests(workspace, repo)[:tests]
    for number in range(1, count + 1):
        if chance.random() < MEND_CHANCE:
            broken = set()
        if chance.random() < BREAK_CHANCE:
            broken |= set(chance.sample(range(tests), min(tests, chance.randint(1, 12))))
        made_up = sha1(f"{seed} {repo} {number}".encode()).hexdigest()
        commit = indexed.commit if number == count and indexed.commit else made_up
        suite = _suite(real, tests, number, random.Random(f"{seed} {repo}"))
        said = Run(commit=commit, branch=indexed.branch, build=str(number))
        yield said, _report(suite, broken, chance)


def _real_tests(workspace: Workspace, repo: str) -> list[tuple[str, str]]:
    rows = Snapshot.newest(workspace, [repo]).rows(
        """select path, key from stored_symbols where is_test and path like '%.py'
           and kind in ('function', 'method') order by path, key"""
    )
    dotted = (f"{path.removesuffix('.py').replace('/', '.')}.{key}" for path, key in rows)
    return [(each.rpartition(".")[0], each.rpartition(".")[2]) for each in dotted]


def _suite(
    real: Sequence[tuple[str, str]], tests: int, build: int, chance: random.Random
) -> Iterator[Case]:
    """The repository's own Python tests come first. A few of the others change in each build."""
    for n in range(tests):
        noun, verb, luck = chance.choice(NOUNS), chance.choice(VERBS), chance.random()
        edition = (build * RENAMED_PER_BUILD + n) // tests
        module = f"tests.{NOUNS[n // 40 % len(NOUNS)]}.test_part_{n // 40}"
        name = f"test_{verb}_the_{noun}_{n % 40}[case{edition}]"
        temper = "flaky" if luck < FLAKY_SHARE else "steady"
        yield Case(
            *(real[n] if n < len(real) else (module, name)),
            chance.lognormvariate(-4, 1.6),
            "skipped" if luck > 1 - SKIPPED_SHARE else temper,
        )


def _report(suite: Iterator[Case], broken: set[int], chance: random.Random) -> bytes:
    lines = ['<testsuites name="pytest tests"><testsuite name="pytest">']
    for n, case in enumerate(suite):
        if n in broken:
            attempts = [_failure(case, f"assert {chance.randrange(500)} == 200")]
        elif case.temper == "flaky" and chance.random() < FLAKE_CHANCE:
            attempts = [_failure(case, f"TimeoutError: port {chance.randrange(2**15, 2**16)}"), ""]
        else:
            attempts = ["<skipped/>" if case.temper == "skipped" else ""]
        names = f"classname={quoteattr(case.classname)} name={quoteattr(case.name)}"
        for inside in attempts:
            seconds = case.seconds * chance.uniform(0.8, 1.4)
            lines.append(f'<testcase {names} time="{seconds:.3f}">{inside}</testcase>')
    return "\n".join([*lines, "</testsuite></testsuites>"]).encode()


def _failure(case: Case, message: str) -> str:
    frames = f"{case.classname.replace('.', '/')}.py:41: in test\n    check(reply)\n" * 8
    return f"<failure message={quoteattr(message)}>{frames}E   {message}</failure>"


def _prepared(folder: Path, repos: int) -> list[str]:
    """Flask, and as many small repositories as make up the number."""
    names = ["flask", *(f"service{n}" for n in range(1, repos))]
    for name in names:
        repo = folder / name
        if name == "flask":
            shutil.copytree(unpacked(FLASK), repo)
        else:
            repo.mkdir()
            (repo / "main.py").write_text(f"def start_{name}():\n    return 0\n")
        git(repo, "init", "--quiet", "--initial-branch=main")
        commit_all(repo, "Import")
        workspace = Workspace(folder / "home")
        store = SourceStore(workspace, add_repo(workspace, str(repo)))
        with store.lock():  # The steps of a sync, without the seconds that Dagster adds to each.
            stage_repo(store)
            publish_graph(store)
        update_index(workspace, name)
    run(*PRODUCT, "sync", "flask", env={"LOREHOUSE_HOME": str(folder / "home")})
    module = folder / "flask/src/flask/helpers.py"
    module.write_text(module.read_text().replace('"FLASK_DEBUG")', '"FLASK_DEBUGGING")'))
    return names


def _recording(folder: Path, names: list[str], builds: int) -> dict[str, float]:
    costs = record_history(folder / "home", names, builds, builds * TESTS)
    return {
        "recording, s": sum(costs),
        "each of the last 50, s": mean(costs[-50:]),
        "peak memory, MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def _built(folder: Path, repos: int, builds: int) -> dict[str, float]:
    """Recording has a process to itself, so that the peak is its own."""
    figures = folder / "figures.json"
    with FileLock(f"{folder}.lock"):  # Or a second run would delete what this one is building.
        if not figures.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
                names = pool.submit(_prepared, folder, repos).result()
                measured = pool.submit(_recording, folder, names, builds).result()
            figures.write_text(json.dumps(measured))
    return dict(json.loads(figures.read_text()))


def _asking(folder: Path, words: Sequence[str]) -> float:
    env = {"LOREHOUSE_HOME": str(folder / "home")}
    return cost(lambda: run(*PRODUCT, *words, cwd=folder / "flask", env=env)).cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layouts", nargs="*", help="one, spread (default: both)")
    parser.add_argument("--keep", type=Path, default=CACHE / "build-history", help="for reuse")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # As the command does.
    held = []
    for layout in options.layouts or REPOS:
        folders = [options.keep.resolve() / f"{layout}-{builds}" for builds in BUILDS]
        tenth, whole = map(_built, folders, REPOS[layout], BUILDS)
        for words in COMMANDS if options.rounds else ():
            # Taking turns spreads the machine's other load over both. The first turn warms up.
            turns = [[_asking(x, words) for x in folders] for _ in range(options.rounds + 1)]
            name = f"{shlex.join(words)}, s"
            tenth[name], whole[name] = map(median, zip(*turns[1:], strict=True))
        print(f"{layout}: {BUILDS[0]} and {BUILDS[1]} builds; times are of CPU")
        for name, small in tenth.items():
            held.append(whole[name] / small <= (12 if name == "recording, s" else 2))
            print(f"  {name:52} {small:8.2f} {whole[name]:8.2f} {whole[name] / small:6.2f}x")
    conclude(f"{sum(held)} of {len(held)} figures are within their bars", all(held))


if __name__ == "__main__":
    main()
