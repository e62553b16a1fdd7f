import os
import subprocess
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from lorehouse.backups import copying
from lorehouse.backups.restoring import restore
from lorehouse.backups.saving import back_up
from lorehouse.memory.place import Place
from tests.support.builds import build, results, store_builds
from tests.support.cli import HANG_SECONDS
from tests.support.git import git
from tests.support.memory import make_fact, save, texts
from tests.support.stored import files_in, unpack_workspace
from tests.support.trees import store_files
from warehouse.search.query import search
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.tokens import create_token, list_tokens
from warehouse.workspace import Workspace


def names_in(file):
    with tarfile.open(file) as tar:
        return {name.removeprefix("workspace/") for name in tar.getnames()}


def test_every_kind_of_stored_thing_comes_back_in_another_place(cli, elsewhere, tmp_path):
    home = unpack_workspace(cli.home).home
    (home / "memory/shop/typed by hand\\\n.md").write_text("- Not committed yet.\n")
    (home / "from-a-later-feature").mkdir()
    (home / "from-a-later-feature" / os.fsdecode(b"caf\xe9")).write_text("Kept by default.")
    before = files_in(home)

    made = cli.json("backup", "all.tar.gz")
    done = elsewhere.json("restore", "all.tar.gz")

    after = files_in(elsewhere.home)
    differing = {name for name in before if before[name] != after.get(name)}
    assert {name.split("/")[0] for name in differing} <= {"search", "store", "state.sqlite"}
    assert {name.split("/")[2] for name in differing if "store/" in name} <= {"spare", "cache"}
    assert made["files"] == done["files"] and not made["damage"]
    assert (tmp_path / "all.tar.gz").stat().st_mode & 0o777 == 0o600
    assert elsewhere.home.stat().st_mode & 0o777 == 0o700
    # None of the sources exists, so these answers come from the backup alone.
    assert "five days" in elsewhere.json("ask", "when do refunds reach the customer?")["answer"]
    assert elsewhere.found("solstice") == cli.found("solstice") != []
    assert elsewhere.json("token", "list") == cli.json("token", "list")
    assert "show_total" in elsewhere.ok("callers", "total", "--repo", "shop", "--at", "HEAD~").out


def test_standard_tools_unpack_and_verify_it(small, cli, tmp_path):
    (small.home / "odd\\name\n").write_text("Escaped in the checksums.")
    cli.ok("backup", "plain.tar")

    subprocess.run(
        "tar xf plain.tar; sha256sum --strict -c SHA256SUMS", shell=True, cwd=tmp_path, check=True
    )

    assert (tmp_path / "workspace/lorehouse.toml").read_text() == small.settings_file.read_text()


def test_what_is_derived_or_unfinished_stays_out(small, cli, tmp_path):
    litter = [
        *("search/v1/meta.json", "dagster/runs.db", "cache/freshness.sqlite", "locks/a.lock"),
        *("store/app/cache/a.cache", "store/app/overlays/a.json", "store/app/staged.json"),
        *(
            "store/app/data/replaced.parquet",
            "memory/app/.git/index.lock",
            "memory/app/.a.md.1.tmp",
        ),
        *("fixes/app/shop-1/tree/app.py", "replaced-1/lorehouse.toml"),
    ]
    kept = ["fixes/app/shop-1/logs/tests.log", "memory/app/poetry.lock", "memory/app/cache/a.md"]
    for name in (*litter, *kept):
        (small.home / name).parent.mkdir(parents=True, exist_ok=True)
        (small.home / name).write_text("Some text.")
    (small.memory_dir / "app/link.md").symlink_to(small.settings_file)

    made = cli.json("backup", "b.tar")

    assert names_in(tmp_path / "b.tar") & {*litter, *kept, "memory/app/link.md"} == set(kept)
    assert made["notes"] == ["memory/app/link.md is not a plain file, and was left out"]


def test_a_store_on_another_disk_is_followed_and_must_be_there(small, cli, tmp_path):
    small.store_dir.symlink_to(small.store_dir.rename(tmp_path / "disk"))
    cli.ok("backup", "b.tar")
    assert "store/app/manifest.json" in names_in(tmp_path / "b.tar")

    (tmp_path / "disk").rename(tmp_path / "unmounted")
    assert "which does not exist" in cli.run("backup", "b.tar").error


@pytest.mark.parametrize("with_logins", [False, True])
def test_a_login_is_included_only_when_asked_for(small, cli, elsewhere, tmp_path, with_logins):
    login = small.home / "logins/drive-1.json"
    login.parent.mkdir(mode=0o700)
    login.write_text("a refresh token")
    login.chmod(0o600)
    with small.editing_settings() as document:
        document["sources"]["wiki"] = {"kind": "drive", "location": "id", "login_file": str(login)}

    made = cli.ok("backup", "b.tar", *["--with-logins"] * with_logins)
    done = elsewhere.ok("restore", "b.tar")

    moved = elsewhere.home / "logins/drive-1.json"
    assert Workspace(elsewhere.home).settings().source("wiki").login_file == str(moved)
    assert (b"a refresh token" in (tmp_path / "b.tar").read_bytes()) == with_logins
    if with_logins:
        assert moved.stat().st_mode & 0o777 == 0o600
    else:
        assert "--with-logins" in made.err and "add drive --login" in done.err


def test_a_version_that_is_collected_during_the_copy_gives_way_to_the_next(
    small, tmp_path, monkeypatch
):
    copy_file, rounds = copying.shutil.copyfile, iter(["second", "third"])

    def overtaken(source, target):
        if source.suffix == ".parquet" and (word := next(rounds, None)):
            store_files(small, {f"{word}.md": word})
            SourceStore(small, "app").collect(grace_seconds=0)
        return copy_file(source, target)

    monkeypatch.setattr(copying.shutil, "copyfile", overtaken)
    back_up(small, tmp_path / "b.tar")
    restore(copy := Workspace(tmp_path / "copy"), tmp_path / "b.tar")

    assert Snapshot.newest(copy).rows("select path from files") == [("third.md",)]


def test_a_backup_does_not_wait_for_a_sync(small, tmp_path):
    with ThreadPoolExecutor() as pool, SourceStore(small, "app").lock(), small.lock("search"):
        assert pool.submit(back_up, small, tmp_path / "b.tar").result(HANG_SECONDS).files


def test_backups_taken_among_writers_are_whole_and_lose_nothing_acknowledged(small, tmp_path):
    def sync(number):
        store_files(small, {f"{name}.md": f"Version v{number}x." for name in "ab"})
        with SourceStore(small, "app").lock():
            SourceStore(small, "app").collect(grace_seconds=0)

    def record(number):
        store_builds(small, build(number, results(test_a=0.1, test_b=0.2)))
        with SourceStore(small, "ci").lock():
            SourceStore(small, "ci").collect(grace_seconds=0)

    def remember(number):
        save(Place(small, "app"), *(make_fact(f"Fact {number}.", f"{name}.md") for name in "ab"))

    def admit(number):
        create_token(small, f"t{number}", None)

    writers, stop, progress = (
        (sync, record, remember, admit),
        threading.Event(),
        threading.Condition(),
    )
    done = dict.fromkeys(writers, 0)

    def keep_writing(write):
        for number in count(1):
            write(number)
            with progress:
                done[write] = number
                progress.notify_all()
            if stop.wait(0.05):
                return

    floors = []
    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(keep_writing, each) for each in writers]
        try:
            for number in range(2):
                with progress:
                    assert progress.wait_for(lambda n=number: min(done.values()) > n, HANG_SECONDS)
                    floors.append(dict(done))
                back_up(small, tmp_path / f"{number}.tar")
        finally:
            stop.set()
    assert [each.result() for each in running] == [None] * len(writers)

    for number, floor in enumerate(floors):
        restore(copy := Workspace(tmp_path / f"copy{number}"), tmp_path / f"{number}.tar")
        rows = Snapshot.newest(copy).rows
        [(text,)] = rows("select distinct text from files where source = 'app'")
        assert int(text.split()[1].strip("vx.")) >= floor[sync]
        assert len(search(copy, text, scope=["app"]).results) == 2
        [(builds, tests)] = rows("select (select count(*) from builds), count(*) from test_results")
        assert tests == 2 * builds >= 2 * floor[record]
        facts = [each for each in texts(Place(copy, "app")) if each.startswith("Fact")]
        assert len(facts) == 2 * len(set(facts)) >= 2 * floor[remember]
        assert git(copy.memory_dir / "app", "status", "--porcelain") == ""
        assert len(list_tokens(copy)) > floor[admit]
