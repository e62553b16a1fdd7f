"""The disk fills up ever later in an operation. That needs a process of its own."""

import os
import re
import sys
from functools import partial
from itertools import count
from pathlib import Path
from unittest import mock

from connectors.recorded.uploads import Run, Upload
from lorehouse import doctor
from lorehouse.recording import record
from tests.support.cli import ROOT, Cli, finish
from tests.support.full_disk import NO_ROOM, FullDisk
from tests.support.git import Repo
from tests.support.memory import indexed_place, make_fact, save, texts
from tests.support.services import junit
from warehouse.errors import LorehouseError, one_line
from warehouse.search.index import update_index
from warehouse.search.query import search
from warehouse.store.snapshot import Snapshot
from warehouse.tokens import create_token, list_tokens
from warehouse.workspace import Workspace


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(workspace, shop, tmp_path):
    disk = FullDisk(workspace.home, tmp_path)
    with mock.patch.dict(os.environ, disk.environment):
        python = ("-m", "tests.lorehouse.test_full_disk")
        result = finish(Cli(workspace.home, ROOT).start(tmp_path, shop.path, python=python))
    assert result.code == 0, result.err


def fill_ever_later(disk, write, read, replacing=False):
    """Twice as far in each time. Every write in turn would take a minute."""
    allowed = 0
    for attempt in count():
        label, before = f"label_{attempt}", set(read())
        after = {label} if replacing else before | {label}
        with disk.full(after_writes=allowed):
            try:
                write(label)
                break
            except (LorehouseError, OSError) as error:
                assert re.search(NO_ROOM, one_line(error)), error
            assert set(read()) in (before, after)
        allowed += 1 + allowed
    assert attempt and set(read()) == after


def main(scratch, folder):
    workspace, disk = (
        Workspace.from_environment(),
        FullDisk(Path(os.environ["LOREHOUSE_HOME"]), scratch),
    )
    shop = Repo(folder)
    place, fill = indexed_place(workspace, shop), partial(fill_ever_later, disk)
    update_index(workspace, "shop")

    def column(sql):
        assert search(workspace, "refunds", scope=["shop"]).results
        return [value for (value,) in Snapshot.newest(workspace).rows(sql)]

    def sync(label):
        shop.commit({"new.py": f"def {label}(): ...\n"})
        indexed_place(workspace, shop)
        update_index(workspace, "shop")

    def record_build(label):
        run = Run(commit=place.checkout.head, build=label, branch="main")
        record(workspace, "shop", run, [Upload("junit.xml", junit(name=label))])

    fill(
        lambda x: create_token(workspace, x, None), lambda: [x.name for x in list_tokens(workspace)]
    )
    fill(lambda label: save(place, make_fact(label)), lambda: texts(place))
    fill(record_build, lambda: column("select name from test_results"))
    names = "select name from symbols where path = 'new.py'"
    fill(sync, lambda: column(names), replacing=True)
    with disk.full():
        [failed] = [each for each in doctor.diagnose(workspace) if not each.ok]
    assert (failed.name, failed.detail[:16]) == ("workspace", "the disk is full")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
