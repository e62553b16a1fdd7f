"""What the scale benchmarks share: 100 pinned packages as repositories, and timed commands."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import Workspace, commit_all, git, unpacked
from select_time import Cost, cost

PACKAGES = Path(__file__).parent / "data" / "fleet.txt"
DOWNLOADS_AT_ONCE = 4

# The queries are about one mid-sized package, which is also in the tenth.
SUBJECT = "dns"
FOLDER = "usr/share/gocode/src/github.com/miekg/dns"
QUESTION, ANSWER = "how is the TSIG signature of a message verified?", f"{FOLDER}/tsig.go"
SYMBOL = "IsDomainName"
MODULE = f"{FOLDER}/defaults.go"
RIGHT, WRONG = "child) == CountLabel(parent)", "child) != CountLabel(parent)"


class Repo(NamedTuple):
    name: str
    path: Path
    lines: int


@contextmanager
def scratch_folder(kept: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = (kept or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


def pins() -> dict[str, dict[str, str]]:
    """By the name of each one's repository."""
    rows = (line.split() for line in PACKAGES.read_text().splitlines() if line[0] != "#")
    return {
        name: {"registry": registry, "package": package, "version": version}
        for name, registry, package, version in rows
    }


def make_repo(name: str, folder: Path) -> Repo:
    pin = pins()[name]
    files, path = unpacked(pin), folder / name
    if not path.exists():
        shutil.copytree(files, path, symlinks=True)
        if pin["registry"] == "wheel":  # Which leaves out what lets other repositories link to it.
            (path / "pyproject.toml").write_text(f'[project]\nname = "{pin["package"]}"\n')
        git(path, "init", "--quiet", "--initial-branch=main")
        commit_all(path, "Import")
    contents = (each.read_bytes() for each in files.rglob("*") if each.is_file())
    return Repo(name, path, sum(each.count(b"\n") for each in contents if b"\0" not in each))


def make_repos(folder: Path) -> list[Repo]:
    with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
        return list(pool.map(lambda name: make_repo(name, folder), pins()))


def tenth_of(repos: Sequence[Repo]) -> list[Repo]:
    """Every tenth by size, from the start that comes nearest to a tenth of the lines."""
    by_size, lines = sorted(repos, key=lambda each: each.lines), lines_of(repos)
    slices = (by_size[start::10] for start in range(10))
    return min(slices, key=lambda chosen: abs(lines_of(chosen) - lines / 10))


def lines_of(repos: Sequence[Repo]) -> int:
    return sum(each.lines for each in repos)


def new_home(home: Path, repos: Sequence[Repo]) -> None:
    """Unsynced. `serve` would otherwise download a model, and embed for an hour."""
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir(parents=True)
    sources = (
        f'[sources.{each.name}]\nkind = "repo"\nlocation = {json.dumps(str(each.path))}\n'
        for each in repos
    )
    (home / "lorehouse.toml").write_text("\n".join(["[embeddings]\nenabled = false\n", *sources]))


@contextmanager
def broken(repo: Path) -> Iterator[str]:
    """An uncommitted fault, for `select`. Also yields it as a commit on no branch."""
    text = (repo / MODULE).read_text()
    assert text.count(RIGHT) == 1
    (repo / MODULE).write_text(text.replace(RIGHT, WRONG))
    try:
        yield git(repo, "stash", "create")
    finally:
        (repo / MODULE).write_text(text)


def ask(space: Workspace, *options: str) -> None:
    cited = [each["path"] for each in space.json("ask", QUESTION, *options)["sources"]]
    require(ANSWER in cited, f"ask cites {cited}")


def callers(space: Workspace, *options: str) -> None:
    require(space.json("callers", SYMBOL, *options)["resolved"], "callers finds none")


def select(space: Workspace, *options: str) -> None:
    reply = space.json("select", "--base", "main", *options)
    require(reply["tests"] and not reply["all"], f"select chooses none or all: {reply['reason']}")


def require(holds: object, complaint: str) -> None:
    """A quick wrong answer must not pass for speed."""
    if not holds:
        sys.exit(complaint)


def in_turns(actions: Sequence[Callable[[], object]], rounds: int) -> list[Cost]:
    """The median of each, once warm. Taking turns spreads the machine's other load over all."""
    costs = [[cost(action) for action in actions] for _ in range(rounds + 1)][1:]
    return [median_cost(column) for column in zip(*costs, strict=True)]


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def compare(label: str, base: Cost, other: Cost, most: float) -> dict[str, bool]:
    ratio = other.wall / base.wall
    print(
        f"{label:28} {base} -> {other}: {ratio:.2f}x ({other.cpu / base.cpu:.2f}x), at most {most}",
        flush=True,
    )
    return {label: ratio <= most}


def compare_bytes(label: str, base: int, other: int, most: float) -> dict[str, bool]:
    sizes = f"{base / 1e6:.1f} MB -> {other / 1e6:.1f} MB"
    print(f"{label:28} {sizes}: {other / base:.2f}x, at most {most}", flush=True)
    return {label: other <= most * base}


def summary(held: dict[str, bool]) -> str:
    missed = [label for label, holds in held.items() if not holds]
    return f"missed: {', '.join(missed)}" if missed else f"all {len(held)} bars are met"
