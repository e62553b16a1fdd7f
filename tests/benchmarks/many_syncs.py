#!/usr/bin/env python3
"""Compare a workspace after 500 small syncs with a fresh one of the same commit.

Disk use is all the blocks under the workspace, Dagster's run history included. The syncs take
minutes and not weeks, so the clock is put forward by ageing the files that they replaced: once at
the end, by the grace period, before one more `sync`. The size before that is printed too.
"""

import argparse
import os
import random
import shutil
import time
from functools import partial
from pathlib import Path

import fleet
from fleet import compare, compare_bytes, in_turns, require
from harness import Workspace, commit_all, conclude

from lorehouse.syncing import sync
from warehouse import workspace
from warehouse.store.source import GRACE_SECONDS, SourceStore

MOST_RATIO = 1.5
MOST_FILES_IN_A_COMMIT = 3


def edit(repo: Path, chance: random.Random, number: int) -> None:
    """Mostly adds a function or a comment, and sometimes adds a file or deletes an added one."""
    folder, kind = repo / fleet.FOLDER, chance.random()
    function = f'\nfunc added{number}(s string) bool {{\n\treturn IsFqdn(s + "{number}")\n}}\n'
    added = sorted(folder.glob("added*.go"))
    if kind < 0.05:
        (folder / f"added{number}.go").write_text(f"package dns\n{function}")
    elif kind < 0.08 and added:
        chance.choice(added).unlink()
    else:
        files = chance.sample(
            sorted(folder.glob("*.go")), chance.randint(1, MOST_FILES_IN_A_COMMIT)
        )
        files[0].write_text(files[0].read_text() + function)
        for file in files[1:]:
            file.write_text(f"// Revised in change {number}.\n{file.read_text()}")


def wear(space: Workspace, syncs: int, seed: int) -> None:
    chance, home, started = random.Random(seed), workspace.Workspace(space.home), time.monotonic()
    for number in range(1, syncs + 1):
        edit(space.repo, chance, number)
        head = commit_all(space.repo, f"Change {number}")
        [outcome] = sync(home)
        require((outcome.state, outcome.commit) == ("synced", head), str(outcome))
        if number % 50 == 0:
            print(f"{number} syncs in {time.monotonic() - started:.0f} s", flush=True)


def pass_grace_period(space: Workspace) -> None:
    for path in SourceStore(workspace.Workspace(space.home), fleet.SUBJECT).garbage(0):
        then = path.stat().st_mtime - GRACE_SECONDS
        os.utime(path, (then, then))
    space.text("sync")


def disk_bytes(folder: Path) -> int:
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--syncs", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=7, help="of each query")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="work here, and leave the workspaces")
    options = parser.parse_args()
    with fleet.scratch_folder(options.keep) as folder:
        shutil.rmtree(folder / fleet.SUBJECT, ignore_errors=True)
        repo = fleet.make_repo(fleet.SUBJECT, folder)
        fresh, worn = spaces = [Workspace(repo.path, folder / x) for x in ("fresh", "worn")]
        for space in spaces:
            fleet.new_home(space.home, [repo])
        worn.text("sync")
        wear(worn, options.syncs, options.seed)
        print(f"within the grace period: {disk_bytes(worn.home) / 1e6:.1f} MB")
        pass_grace_period(worn)
        fresh.text("sync")
        held = compare_bytes("disk", *(disk_bytes(x.home) for x in spaces), MOST_RATIO)
        for view in ("symbols", "edges", "chunks"):
            fresh_rows, worn_rows = (x.json("sql", f"from {view} order by all") for x in spaces)
            require(fresh_rows == worn_rows, f"{view} differs from a fresh build's")
        with fleet.broken(repo.path):
            for query in (fleet.ask, fleet.callers, fleet.select):
                costs = in_turns([partial(query, each) for each in spaces], options.rounds)
                held |= compare(query.__name__, *costs, MOST_RATIO)
    conclude(fleet.summary(held), all(held.values()))


if __name__ == "__main__":
    main()
