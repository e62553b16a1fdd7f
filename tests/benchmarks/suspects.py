"""How often a brief ranks the commit that caused a crash first, and among the first three.

Each crash is one edit of a real package, at a random place among 20 harmless commits to the files
on its stack and the file that it edits. Half of those are aimed at the very functions. Without
the guilty commit, the workload must print what it did before them. Events come from sentry-sdk.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from harness import Json, arguments, commit_all, conclude, datasets, git, share, unpacked
from python_edits import Edit, Source

import warehouse.repos.graph
from connectors.sentry.events import read_event
from connectors.staging import stage_repo
from lorehouse.briefs import suspects_of
from lorehouse.placing import scene_of
from lorehouse.sources import add_repo
from warehouse.repos.steps import publish_graph
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.triage.model import Event, Issue
from warehouse.workspace import Workspace

HARMLESS = 20
BAR = 0.8
FIRST_COMMIT_SECONDS, SECONDS_APART = 1_750_000_000, 6 * 3600


class Outcome(NamedTuple):
    is_on_stack: bool
    ours: int | None  # The guilty commit's rank.
    blamed: int | None


class Package:
    def __init__(self, data: Json, scratch: Path, runner: subprocess.Popen) -> None:
        self.repo, self._runner = scratch / "repo", runner
        self.workload = "\n".join(data["workload"])
        shutil.copytree(unpacked(data["source"]) / data["folder"], self.repo / data["name"])
        git(self.repo, "init", "--quiet", "--initial-branch=main")
        self.base = commit_all(self.repo, "Import")
        self.workspace = Workspace(scratch / "home")
        store = SourceStore(self.workspace, add_repo(self.workspace, str(self.repo)))
        with store.lock():
            stage_repo(store)
            publish_graph(store)
        self.sources: dict[str, Source] = {}
        self.ran = {(path, line) for path, line in self.run([], trace=True)["ran"]}
        for path in sorted({path for path, _ in self.ran}):
            self.sources[path] = Source(path, (self.repo / path).read_bytes())
        self.expected = self.run([])
        self._harmless = {path: each.harmless() for path, each in self.sources.items()}

    def run(self, edits: list[Edit], release: str = "", trace: bool = False) -> Json:
        texts = {
            path: self.sources[path].edited(edits).decode() for path in {x.path for x in edits}
        }
        request = {"workload": self.workload, "texts": texts, "release": release, "trace": trace}
        print(json.dumps(request), file=self._runner.stdin, flush=True)
        return json.loads(self._runner.stdout.readline())

    def crashes(self, chance: random.Random) -> Iterator[tuple[Edit, list[tuple[str, int]]]]:
        """With the kinds of fault taking turns; each with its stack, in the lines of the base."""
        faults = [x for source in self.sources.values() for x in source.faults()]
        for fault in _in_turns([x for x in faults if (x.path, x.line) in self.ran], chance):
            source = self.sources[fault.path]
            lost = source.text.count(b"\n") - source.edited([fault]).count(b"\n")
            stack = [
                (path, line + lost * (path == fault.path and line >= fault.line))
                for path, line in self.run([fault]).get("stack", ())
                if path in self.sources
            ]
            if stack:
                yield fault, stack

    def disguise(self, fault: Edit, stack: list, chance: random.Random) -> list[Edit] | None:
        places = [*stack, (fault.path, fault.line)]
        pool = [x for path in sorted({path for path, _ in places}) for x in self._harmless[path]]
        near = [x for x in pool if any(x.path == p and line in x.function for p, line in places)]
        running = [x for x in pool if (x.path, x.line) in self.ran]
        chosen: list[Edit] = []
        for edits, most in ((near, HARMLESS // 2), (running, HARMLESS), (pool, HARMLESS)):
            for edit in _in_turns(edits, chance):
                if len(chosen) < most and not any(edit.meets(x) for x in (fault, *chosen)):
                    chosen.append(edit)
        if len(chosen) < HARMLESS or self.run(chosen) != self.expected:
            return None
        return chance.sample([*chosen, fault], HARMLESS + 1)

    def commit(self, edits: list[Edit]) -> list[str]:
        stream = b""
        for count, edit in enumerate(edits, 1):
            text = self.sources[edit.path].edited(edits[:count])
            seconds, message = FIRST_COMMIT_SECONDS + count * SECONDS_APART, f"Update {edit.path}"
            head = f"commit refs/heads/case\ncommitter bench <bench@example.com> {seconds} +0000\n"
            head += f"data {len(message)}\n{message}\n" + f"from {self.base}\n" * (count == 1)
            stream += f"{head}M 644 inline {edit.path}\ndata {len(text)}\n".encode() + text + b"\n"
        command = ["git", "fast-import", "--quiet", "--force"]
        subprocess.run(command, cwd=self.repo, input=stream, check=True)
        return git(self.repo, "rev-list", "--reverse", "main..case").split()

    def blamed(self, event: Event) -> list[str]:
        """Who last touched the top frame's line, then the other frames', then its file."""
        frames = [x for x in reversed(event.exceptions[0].frames) if x.filename in self.sources]
        found = [
            git(self.repo, "blame", "-wl", f"-L{x.line},+1", "case", "--", x.filename).split()[0]
            for x in frames[:10]
        ]
        found += git(self.repo, "rev-list", "main..case", "--", frames[0].filename).split()
        return [each for each in dict.fromkeys(found) if not each.startswith("^")]


def outcomes(package: Package, chance: random.Random, count: int, misses: bool) -> list[Outcome]:
    found: list[Outcome] = []
    for fault, stack in package.crashes(chance):
        is_on_stack = any(path == fault.path and line in fault.function for path, line in stack)
        if sum(each.is_on_stack == is_on_stack for each in found) >= count / 2:
            continue
        if not (edits := package.disguise(fault, stack, chance)):
            continue
        commits = package.commit(edits)
        sent = package.run(edits, commits[-1]).get("event")
        event = read_event(sent) if sent else None
        if not event or not any(x.filename in package.sources for x in event.exceptions[0].frames):
            continue
        scene = scene_of(Snapshot.newest(package.workspace), "repo", event)
        suspects = suspects_of(scene, Issue(event=event))
        guilty = commits[edits.index(fault)]
        ranks = (_rank(guilty, x) for x in ([x.commit for x in suspects], package.blamed(event)))
        found.append(Outcome(is_on_stack, *ranks))
        if misses and found[-1].ours != 1:
            print(
                f"  rank {found[-1].ours}: {fault.kind}, {fault.path}:{fault.line}: {event.title}"
            )
            for each in suspects:
                print(
                    f"    {each.score} {edits[commits.index(each.commit)].kind}: {each.reasons[0]}"
                )
        if len(found) == count:
            break
    return found


def figures(found: list[Outcome]) -> str:
    def of(ranks: Counter) -> str:
        first, three = ranks[1], ranks[1] + ranks[2] + ranks[3]
        return f"first {first}, top three {three} ({share(three, len(found)):.0%})"

    ours, blamed = Counter(x.ours for x in found), Counter(x.blamed for x in found)
    return f"{len(found)} crashes: {of(ours)}; blaming the top frame: {of(blamed)}"


def _in_turns(edits: list[Edit], chance: random.Random) -> list[Edit]:
    by_kind = defaultdict(list)
    for edit in chance.sample(edits, len(edits)):
        by_kind[edit.kind].append(edit)
    kinds = chance.sample(list(by_kind.values()), len(by_kind))
    return [edit for each in zip_longest(*kinds) for edit in each if edit]


def _rank(commit: str, ranked: list[str]) -> int | None:
    return ranked.index(commit) + 1 if commit in ranked else None


def main() -> None:
    parser = arguments(__doc__, "suspects")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--crashes", type=int, default=12, help="in each package")
    options = parser.parse_args()
    # These files are known to parse, and a worker for each release would be most of the cost.
    warehouse.repos.graph.map_isolated = lambda work, items, **limits: map(work, items)
    found: list[Outcome] = []
    for data in datasets(options):
        chance = random.Random(f"{data['name']} {options.seed}")
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, Path(__file__).with_name("workloads.py"), f"{scratch}/repo"]
            with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as runner:
                package = Package(data, Path(scratch), runner)
                some = outcomes(package, chance, options.crashes, options.misses)
        print(f"{data['name']}: {figures(some)}", flush=True)
        found += some
    for name, is_on_stack in (("on", True), ("off", False)):
        print(f"{name} the stack: {figures([x for x in found if x.is_on_stack == is_on_stack])}")

    def within(rank: int, field: str) -> int:
        return sum((getattr(each, field) or rank + 1) <= rank for each in found)

    is_better = all(within(rank, "ours") > within(rank, "blamed") for rank in (1, 3))
    conclude(figures(found), is_better and share(within(3, "ours"), len(found)) >= BAR)


if __name__ == "__main__":
    main()
