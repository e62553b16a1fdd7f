"""Whatever goes wrong, the last backup and the workspace stay as they were."""

import fcntl
import io
import resource
import shutil
import tarfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from lorehouse.backups.restoring import restore
from tests.support.builds import build, store_builds
from tests.support.cli import finish
from tests.support.stored import files_in
from warehouse.errors import LorehouseError
from warehouse.workspace import Workspace

KILLED_AT = """
import os, signal, sys
from lorehouse.cli.app import main
wanted, ending = sys.argv.pop(1), sys.argv.pop(1)
def watch(event, arguments):
    if event == wanted and any(str(each).endswith(ending) for each in arguments[:2]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
main()
"""


def spoil(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 :] = bytes(byte ^ 0xFF for byte in content[len(content) // 2 :])
    path.unlink()
    path.write_bytes(content)


def rewrite(file, change):
    """`change` is given the members, as a list of headers with their contents."""
    with tarfile.open(file) as tar:
        members = [(each, tar.extractfile(each).read() if each.isfile() else b"") for each in tar]
    change(members)
    with tarfile.open(file, "w") as tar:
        for member, content in members:
            tar.addfile(member, io.BytesIO(content))


def with_member(name, type=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = type, ".."
    return lambda file: rewrite(file, lambda members: members.insert(2, (member, b"")))


def replacing(old, new):
    return lambda file: file.write_bytes(file.read_bytes().replace(old, new))


@contextmanager
def files_limited_to(size):
    """Writes then fail as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        ("store/app/data/*.parquet", "store/app/data/"),
        ("store/app/manifest.json", "store/app/manifest.json"),
        ("state.sqlite", "state.sqlite"),
        ("memory/app/.git/objects/??/*", "memory/app/.git"),
        ("memory/app/.git/refs/heads/main", "memory/app/.git"),
        ("lorehouse.toml", "lorehouse.toml"),
    ],
)
def test_damage_fails_a_backup_or_is_named(small, cli, elsewhere, file, pattern, named):
    spoil(damaged := min(small.home.glob(pattern)))
    before = files_in(file.parent)

    refused = cli.run("backup", file)

    assert refused.code == 1 and named in refused.error and "--despite-damage" in refused.error
    assert files_in(file.parent) == before

    [problem] = cli.json("backup", file, "--despite-damage")["damage"]
    assert named in problem
    assert elsewhere.json("restore", file)["damage"] == [problem]
    if pattern != "state.sqlite":  # SQLite renumbers the header of its copy.
        assert (
            elsewhere.home / damaged.relative_to(small.home)
        ).read_bytes() == damaged.read_bytes()


def test_tables_without_a_manifest_are_not_left_out_in_silence(small, cli, file):
    store_builds(small, build(1))
    (small.store_dir / "ci/manifest.json").unlink()
    assert "store/ci has lost its manifest" in cli.run("backup", file).error

    shutil.rmtree(small.store_dir / "ci")
    (small.store_dir / "app/manifest.json").unlink()  # As during its first sync.
    assert "store/app has no published version" in cli.ok("backup", file).err


def test_a_backup_replaces_nothing_but_a_backup(small, cli, elsewhere, file, tmp_path):
    (tmp_path / "notes.txt").write_text("Mine.")
    before = file.read_bytes()

    assert "not a lorehouse backup" in cli.run("backup", "notes.txt").error
    assert "is a folder: name a file" in cli.run("backup", file.parent).error
    assert "inside the workspace" in cli.run("backup", small.home / "b.tar").error
    assert "there is no folder" in cli.run("backup", "nowhere/b.tar").error
    assert "there is no workspace" in elsewhere.run("backup", file).error

    assert (tmp_path / "notes.txt").read_text() == "Mine." and file.read_bytes() == before


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda file: file.write_bytes(b""), "not a lorehouse backup"),
        (lambda file: file.write_text("Dear diary"), "not a lorehouse backup"),
        (lambda file: rewrite(file, lambda members: members.pop(0)), "not a lorehouse backup"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "cut short"),
        (lambda file: rewrite(file, list.pop), "ends before its checksums"),
        (lambda file: rewrite(file, lambda members: members.pop(3)), "does not match"),
        (lambda file: rewrite(file, lambda x: x.insert(2, x[1])), "twice"),
        (replacing(b"in cents", b"in euros"), "decisions.md' does not match its checksum"),
        (replacing(b'"format": 1', b'"format": 2'), "has format 2, and this lorehouse reads up"),
        (with_member("workspace/../../escaped"), "outside the workspace"),
        (with_member("workspace//escaped"), "outside the workspace"),
        (with_member("escaped"), "outside the workspace"),
        (with_member("workspace/link", tarfile.SYMTYPE), "not a plain file"),
        (with_member("workspace/link", tarfile.LNKTYPE), "not a plain file"),
        (with_member("workspace/pipe", tarfile.FIFOTYPE), "not a plain file"),
        (with_member(f"workspace/{'x' * 5000}"), "too long"),
        (Path.unlink, "there is no file"),
    ],
)
def test_a_bad_backup_changes_nothing(small, cli, file, tmp_path, harm, message):
    harm(file)
    before = files_in(tmp_path)

    refused = cli.run("restore", file, "--replace")

    assert refused.code and message in refused.error
    assert files_in(tmp_path) == before


def test_a_workspace_is_replaced_only_when_told_and_idle(small, cli, file):
    (small.memory_dir / "app/newer.md").write_text("- Written since the backup.\n")
    before = files_in(small.home)
    assert "--replace" in cli.run("restore", file).error
    for name, says in (
        ("serve", "`lorehouse serve`"),
        ("replicas", "replicas"),
        ("run-a", "run-a"),
    ):
        with (small.home / f"locks/{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
            assert says in cli.run("restore", file, "--replace").error
    assert files_in(small.home) == before

    aside = Path(cli.json("restore", file, "--replace")["set_aside"])

    assert files_in(aside) == before
    assert not (small.memory_dir / "app/newer.md").exists() and cli.found("refunds")


def test_a_folder_of_other_things_is_never_set_aside(cli, file):
    (cli.home / "photos").mkdir(parents=True)

    assert "use an empty folder" in cli.run("restore", file, "--replace").error


def test_a_full_disk_loses_nothing(small, cli, file, tmp_path):
    before = files_in(tmp_path)
    for size, words in (
        (20_000, ["backup"]),
        (2_000, ["backup"]),
        (2_000, ["restore", "--replace"]),
    ):
        with files_limited_to(size):
            refused = cli.run(*words, file)

        assert refused.code == 1 and "cannot" in refused.error
        assert files_in(tmp_path) == before


def test_a_rename_that_fails_puts_everything_back(small, file, monkeypatch):
    before, rename = files_in(small.home), Path.rename

    def failing(source, target):
        if source.match("unpacked/memory"):
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(LorehouseError, match="cannot restore"):
        restore(small, file, replace=True)

    assert files_in(small.home) == before and not small.replaced_dir.parent.exists()


def test_a_killed_backup_leaves_the_last_one_and_is_cleared_by_the_next(small, cli, file):
    before = file.read_bytes()

    killed = finish(cli.start("backup", file, python=("-c", KILLED_AT, "open", "decisions.md")))

    assert killed.code < 0 and file.read_bytes() == before
    cli.ok("backup", file.with_name("next.tar"))
    assert sorted(each.name for each in file.parent.iterdir()) == ["backup.tar", "next.tar"]


@pytest.mark.parametrize("moving", ["replaced/state.sqlite", "unpacked/lorehouse.toml"])
def test_a_killed_restore_is_finished_by_the_next(small, cli, file, moving):
    (small.memory_dir / "app/newer.md").write_text("- Written since the backup.\n")
    shutil.rmtree(small.home / "locks")
    before = files_in(small.home)

    program = ("-c", KILLED_AT, "os.rename", moving)
    assert finish(cli.start("restore", file, "--replace", python=program)).code < 0

    for words in (["status"], ["doctor", "--repair"], ["backup", file]):
        assert "run `lorehouse restore` again" in cli.run(*words).error
    aside = Path(cli.json("restore", file)["set_aside"])
    assert before.items() <= files_in(aside).items()
    assert cli.found("refunds") and not Workspace(cli.home).replaced_dir.parent.exists()
