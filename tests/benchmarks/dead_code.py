"""Score dead code: can what is reported be deleted, and is what was planted found?

A symbol is deletable if, without it, every test of the package that passed still does, and grep
finds its name in no file, even for a namesake. vulture, if installed, is scored on Python in the
same way, on the private names that it reports outside tests.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness import (
    Json,
    Workspace,
    arguments,
    commit_all,
    conclude,
    datasets,
    git,
    share,
    unpacked,
    workspace,
)
from planting import plant
from seeded_faults import prepare
from suites import GO_ENV, Go

DELETABLE, FOUND, PLANTED = 0.95, 0.90, 60
_VULTURE_LINE = re.compile(r"(?m)^(.+):(\d+): unused \w+ '(\w+)' \(\d+% confidence, (\d+) line")


class Report(NamedTuple):
    path: str
    first: int
    last: int
    name: str


def _output(repo: Path, *command: str) -> str:
    env = os.environ | GO_ENV | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=repo, env=env, capture_output=True, text=True)
    return done.stdout + done.stderr


def ours(space: Workspace) -> list[Report]:
    space.text("sync")
    listed = space.json("findings", "--now", "--rule", "dead-code")["findings"]
    return [
        Report(x["path"], x["start_line"], x["end_line"], re.split("[#.]", x["symbol"])[-1])
        for x in (each["finding"] for each in listed)
    ]


def vultures(space: Workspace) -> list[Report]:
    printed = _output(space.repo, "vulture", "--sort-by-size", ".")
    return [
        Report(path, int(line), int(line) + int(size) - 1, name)
        for path, line, name, size in _VULTURE_LINE.findall(printed)
    ]


def passing(repo: Path, corpus: Json) -> set[str]:
    if corpus["language"] == "python":
        options = ("-q", "-rp", "--tb=no", "-pno:cacheprovider", "--continue-on-collection-errors")
        printed = _output(repo, sys.executable, "-m", "pytest", *options, corpus["name"])
        return set(re.findall(r"(?m)^PASSED (.+)", printed))
    go = Go(repo, corpus).go
    unused = re.findall(r"(?m)^(\S+\.go):(\d+):\d+: .* imported and not used", _built(go, repo))
    _remove(repo, [Report(path, int(line), int(line), "") for path, line in unused])
    lines = _output(repo, go, "test", "-json", "-vet=off", "./...").splitlines()
    events = [json.loads(line) for line in lines if line.startswith("{")]
    # A package with no tests is skipped only if it compiles.
    return {f"{x['Package']} {x.get('Test')}" for x in events if x["Action"] in ("pass", "skip")}


def _built(go: str, repo: Path) -> str:
    return _output(repo, go, "test", "-vet=off", "-run=^$", "./...")


def _remove(repo: Path, reports: list[Report]) -> None:
    for path in {each.path for each in reports}:
        gone = {n for x in reports if x.path == path for n in range(x.first, x.last + 1)}
        lines = (repo / path).read_text().split("\n")
        (repo / path).write_text("\n".join(x for n, x in enumerate(lines, 1) if n not in gone))


def needed(repo: Path, corpus: Json, reports: list[Report], before: set[str]) -> list[Report]:
    """Those that a test misses. They are deleted together, and halved while any test fails."""
    if not reports:
        return []
    _remove(repo, reports)
    holds = before <= passing(repo, corpus)
    git(repo, "checkout", "--quiet", ".")
    if holds or len(reports) == 1:
        return [] if holds else reports
    halves = reports[: len(reports) // 2], reports[len(reports) // 2 :]
    return [x for half in halves for x in needed(repo, corpus, half, before)] or reports


def mentioned(repo: Path, reports: list[Report]) -> list[Report]:
    _remove(repo, reports)
    found = [each for each in reports if _output(repo, "git", "grep", "-lw", "-e", each.name)]
    git(repo, "checkout", "--quiet", ".")
    return found


def score(space: Workspace, corpus: Json, seed: int, shows_misses: bool) -> Counter[str]:
    repo, tools = space.repo, {"lorehouse": ours}
    if corpus["language"] == "python" and shutil.which("vulture"):
        tools["vulture"] = vultures
    before = passing(repo, corpus)
    assert before, f"no test of {corpus['name']} passes"
    print(f"{corpus['name']}: {len(before):,} tests pass")
    paths = git(repo, "ls-files", *corpus["planted"]).splitlines()
    counts: Counter[str] = Counter()
    for tool, reports_of in tools.items():
        reports = everything = reports_of(space)
        if tool == "vulture":
            reports = [x for x in everything if x.name.startswith("_") and x.path in paths]
        broken, named = needed(repo, corpus, reports, before), mentioned(repo, reports)
        deletable = len(set(reports) - {*broken, *named})
        counts.update({f"{tool} reported": len(reports), f"{tool} deletable": deletable})
        print(
            f"  {tool:10} {deletable} of {len(reports)} deletable ({len(everything)} reported in "
            f"all): {len(broken)} needed by tests, {len(named)} still mentioned"
        )
        for each in (broken + named) * shows_misses:
            print(f"    {each.path}:{each.first} {each.name}")
    planted = plant(repo, paths, corpus["language"], PLANTED, seed)
    commit_all(repo, "Plant dead functions")
    for tool, reports_of in tools.items():
        found = {(each.path, each.name) for each in reports_of(space)}
        missed = [each for each in planted if (each.path, each.name) not in found]
        counts.update({f"{tool} planted": PLANTED, f"{tool} found": PLANTED - len(missed)})
        kinds = dict(Counter(each.kind for each in missed))
        print(f"  {tool:10} finds {PLANTED - len(missed)} of {PLANTED} planted, misses {kinds}")
        for each in missed * shows_misses:
            print(f"    {each.path} {each.name} ({each.kind})")
    return counts


def main() -> None:
    parser = arguments(__doc__, "dead")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    for corpus in datasets(options):
        with workspace(corpus["source"]) as space:
            if corpus.get("added"):
                prepare(space, corpus)
            for name, source in corpus.get("beside", {}).items():
                folder = shutil.copytree(unpacked(source), space.repo.parent / name)
                (folder / "go.mod").write_text(f"module {source['module']}\n")
            space.text("add", "repo", space.repo)
            counts += score(space, corpus, options.seed, options.misses)
    deletable = share(counts["lorehouse deletable"], counts["lorehouse reported"])
    found = share(counts["lorehouse found"], counts["lorehouse planted"])
    conclude(
        f"{deletable:.1%} of {counts['lorehouse reported']} reported are deletable, "
        f"{found:.1%} of {counts['lorehouse planted']} planted are found",
        deletable >= DELETABLE and found >= FOUND,
    )


if __name__ == "__main__":
    main()
