import os
import signal
import subprocess
import sys

import pytest

from lorehouse import doctor
from lorehouse.memory.health import check_memory, discard_memory_cache
from lorehouse.memory.ledger import memory_log
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.sources import remove_source
from tests.support.cli import HANG_SECONDS, ROOT
from tests.support.git import git
from tests.support.memory import added_place, indexed_place, make_fact, save, texts

CENTS = make_fact("Prices are in cents.", "shop/cart.py")
# Forked writers are as separate as any, and Python starts only once.
PRELUDE = """
import os, signal, sys
from pathlib import Path
from lorehouse.memory.place import find_place
from tests.support.memory import make_fact, save, texts
from warehouse.workspace import Workspace
import filelock, warehouse.search.words

place = find_place(Workspace.from_environment(), "shop", Path(sys.argv[1]))

def forked(work):
    if child := os.fork():
        return child
    work()
    os._exit(0)

def status(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
"""
TWENTY = """
gate, opener = os.pipe()

def write(number):
    os.close(opener)
    os.read(gate, 1)
    save(place, make_fact(f"Fact {number:02}", "shop/cart.py"))
    assert f"Fact {number:02}" in texts(place)

children = [forked(lambda: write(number)) for number in range(20)]
os.close(opener)
print(*map(status, children))
"""
KILLED = """
def write(fatal):
    seen = []
    def watch(event, arguments):
        if event in ("os.rename", "sqlite3.connect", "subprocess.Popen"):
            seen.append(event)
            if len(seen) > fatal:
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(watch)
    save(place, make_fact(f"Doomed {fatal}", "shop/cart.py"))

for fatal in range(100):
    print(code := status(forked(lambda: write(fatal))), flush=True)
    save(place, make_fact(f"After {fatal}", "shop/cart.py"))
    if code == 0:
        break
"""


@pytest.fixture
def place(workspace, shop):
    return added_place(workspace, shop)


def exit_codes(place, script):
    words = [sys.executable, "-c", PRELUDE + script, str(place.checkout.root)]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert (done.returncode, done.stderr) == (0, "")
    return [int(code) for code in done.stdout.split()]


def assert_all_committed(place):
    folder = notebook_of(place).folder.path
    assert git(folder, "status", "--porcelain", "--untracked-files=no") == ""
    assert check_memory(place.workspace, "shop").endswith("facts")


def test_reading_creates_nothing(place):
    assert texts(place) == memory_log(place) == []
    assert not place.workspace.memory_dir.exists()


def test_twenty_concurrent_writers_lose_no_fact(place):
    assert exit_codes(place, TWENTY) == [0] * 20
    assert texts(place) == [f"Fact {number:02}" for number in range(20)]
    assert len(memory_log(place)) == 20
    assert_all_committed(place)


def test_sigkill_at_each_step_of_a_write_loses_no_fact(place):
    *killed, last = exit_codes(place, KILLED)
    assert (set(killed), last) == ({-signal.SIGKILL}, 0)
    assert len(killed) > 8
    assert {f"After {number}" for number in range(len(killed) + 1)} <= set(texts(place))
    assert_all_committed(place)


def test_what_a_killed_git_left_is_cleared(place):
    save(place, CENTS)
    folder = notebook_of(place).folder.path
    for name in (".git/index.lock", ".git/refs/heads/main.lock", "shop/.cart.py.md.0a.tmp"):
        (folder / name).write_text("- Half")
        os.utime(folder / name, (0, 0))
    save(place, make_fact("Next."))
    assert texts(place) == ["Next.", CENTS.text]
    assert git(folder, "ls-files").split() == ["decisions.md", "shop/cart.py.md"]
    assert_all_committed(place)


def test_an_edit_by_hand_gets_a_commit_of_its_own(place):
    save(place, CENTS)
    with (notebook_of(place).folder / "shop/cart.py.md").open("a") as note:
        note.write("- By hand.\n")
    save(place, make_fact("Next.", "shop/cart.py"))
    save(place, CENTS)
    assert texts(place) == ["By hand.", "Next.", CENTS.text]
    assert [(x.author, x.message, x.code_commit) for x in memory_log(place)] == [
        ("ada", "Save facts", place.checkout.head),
        ("unknown", "Record edits by hand", place.checkout.head),
        ("ada", "Save facts", place.checkout.head),
    ]


def test_doctor_names_a_broken_note_and_nothing_drops_memory(workspace, shop):
    place = indexed_place(workspace, shop)
    save(place, CENTS)
    note = notebook_of(place).folder / "shop/cart.py.md"
    note.write_text(note.read_text().replace("---\n", "", 1))
    [check] = [each for each in doctor.diagnose(workspace) if each.name == "shop: memory"]
    assert not check.ok
    assert f"{note}:1: its header" in check.detail

    remove_source(workspace, "shop")
    doctor.repair(workspace, watch=None)
    discard_memory_cache(workspace, "shop")
    added_place(workspace, shop)
    assert texts(Place(workspace, "shop")) == [CENTS.text]
