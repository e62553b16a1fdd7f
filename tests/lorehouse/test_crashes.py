import json
import random
import shutil
import signal
from dataclasses import replace

import pytest

from pipelines.instance import open_instance
from tests.support.cli import ROOT, Cli, finish
from tests.support.contents import tables_of
from tests.support.git import Repo
from tests.support.samples import SEED
from warehouse.workspace import Workspace

KILLING = [ROOT / "tests/support/killing.py"]
# Where the kills land: folders of the home, and the time in which workers parse.
AREAS = {
    "first": ["dagster.new", "mirrors", "store", "workers", "search"],
    "later": ["dagster", "store", "store", "store", "workers", "search"],
}


def modules(word, numbers):
    return {f"part{n}.py": f"def {word}_{n}():\n    return {n}\n" for n in numbers}


def copy_of(cli, home):
    return replace(cli, home=shutil.copytree(cli.home, home))


@pytest.mark.parametrize("which", AREAS)
def test_a_sync_killed_at_any_point_loses_nothing_and_the_next_recovers(tmp_path, which):
    repo = Repo(tmp_path / "app")
    repo.commit(modules("walrus", range(50)))
    start = Cli(tmp_path / "start", cwd=tmp_path)
    start.ok("add", "repo", repo.path.as_uri())
    if which == "later":
        start.ok("sync")
        repo.commit(modules("heron", range(45)) | {"part49.py": None})
    before = tables_of(Workspace(start.home))
    rehearsal = copy_of(start, tmp_path / "rehearsal")
    events = json.loads(finish(rehearsal.start(python=KILLING)).out.splitlines()[-1])
    after = tables_of(Workspace(rehearsal.home))
    assert before != after

    dice = random.Random(f"{SEED} {which}")
    for attempt, area in enumerate(AREAS[which]):
        cli = copy_of(start, tmp_path / f"attempt{attempt}")
        workspace = Workspace(cli.home)
        point = (area, dice.randrange(events[area]), dice.uniform(0, 0.05) * dice.random())

        # This returns only once no worker is left.
        assert finish(cli.start(*point, python=KILLING)).code == -signal.SIGKILL, point

        survivors = tables_of(workspace)
        assert survivors in (before, after), point
        if which == "later":
            assert len(set(cli.found("walrus", "--limit", 99))) == (
                50 if survivors == before else 4
            )
        else:
            search = cli.run("search", "walrus")
            assert "part" in search.out or "lorehouse sync" in search.error, point

        cli.ok("sync")
        assert tables_of(workspace) == after, point
        assert len(set(cli.found("walrus", "--limit", 99))) == (4 if which == "later" else 50)
        cli.ok("doctor")


def test_the_run_of_a_killed_sync_is_marked_as_failed_by_the_next(cli, workspace, shop):
    cli.ok("add", "repo", shop.path)
    assert finish(cli.start("workers", 0, 0, python=KILLING)).code == -signal.SIGKILL
    cli.ok("sync")
    with open_instance(workspace) as instance:
        assert [run.status.name for run in instance.get_runs()] == ["SUCCESS", "FAILURE"]
