import json
import random
import signal

import pytest

from lorehouse.syncing import sync
from tests.support.cli import finish
from tests.support.contents import results_of, tables_of
from tests.support.git import Repo
from tests.support.runs import work_of_last_sync
from tests.support.samples import SEED, SHOP
from warehouse.progress import unwatched
from warehouse.repos import inputs
from warehouse.workspace import Workspace

WORDS = ["invoice", "parcel", "ledger", "coupon", "basket", "refund"]
TEMPLATES = {
    ".py": "def {0}_{1}():\n    return {1}_{0}()\n\n",
    ".ts": "export function {0}_{1}() {{ return {1}_{0}(); }}\n",
    ".go": "func {0}_{1}() {{ {1}_{0}() }}\n",
    ".md": "# {0}\n\nEach {0} has a {1}.\n\n",
    ".bin": "\0\1\2{0}\0{1}",
}


class History:
    """Changes a repository and its settings at random. Each public method is one kind of change."""

    def __init__(self, repo, seed):
        self.repo, self.random = repo, random.Random(seed)
        self.options = []
        repo.commit({self._new_path(): "" for _ in range(12)})
        repo.commit({path: self._content(path) for path in self._paths()})

    def add(self):
        self.repo.commit({path: self._content(path) for path in [self._new_path()]})

    def edit(self):
        self.repo.commit({path: self._content(path) for path in self._some_files(3)})

    def break_syntax(self):
        self.repo.commit({path: f"{self._content(path)}(((" for path in self._some_files(2)})

    def rename(self):
        [path] = self._some_files(1)
        self.repo.commit({path: None, self._new_path(): (self.repo.path / path).read_bytes()})

    def delete(self):
        self.repo.commit(dict.fromkeys(self._some_files(1)))

    def revert(self):
        self.repo.git("read-tree", "--reset", "-u", "HEAD~")
        self.repo.commit()

    def force_push(self):
        self.repo.git("reset", "--hard", "HEAD~")
        self.edit()

    def swap_files_and_symlinks(self):
        """Each keeps its blob, so only the mode tells that it changed."""
        links = [path for path in self._paths() if (self.repo.path / path).is_symlink()]
        for path in links:
            target = str((self.repo.path / path).readlink())
            self.repo.write({path: None})
            self.repo.write({path: target})
        for path in set(self._some_files(1)) - set(links):
            self.repo.write({path: None})
            (self.repo.path / path).symlink_to("ledger")
        self.repo.commit()

    def change_globs(self):
        choices = [[], ["--exclude", "*.md"], ["--include", "src/", "--include", "*.py"]]
        self.options = self.random.choice([each for each in choices if each != self.options])

    def change_default_branch(self):
        self.repo.git("switch", "--create", f"trunk-{self.random.randrange(10**6)}", "HEAD~")
        self.add()

    def _paths(self):
        return self.repo.git("ls-files").splitlines()

    def _some_files(self, count):
        files = [path for path in self._paths() if not (self.repo.path / path).is_symlink()]
        return self.random.sample(files, count)

    def _new_path(self):
        folder, suffix = self.random.choice(["src", "tests"]), self.random.choice([*TEMPLATES])
        return f"{folder}/{self.random.choice(WORDS)}{self.random.randrange(10**4)}{suffix}"

    def _content(self, path):
        template = TEMPLATES[path[path.index(".") :]]
        parts = range(self.random.randint(1, 4))
        return "".join(template.format(*self.random.sample(WORDS, 2)) for _ in parts)


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_commits_ends_as_a_fresh_sync_does(cli, new_cli, workspace, tmp_path, seed):
    history = History(Repo(tmp_path / "app"), f"{SEED} {seed}")
    url = history.repo.path.as_uri()
    cli.index(url)
    changes = [name for name in vars(History) if not name.startswith("_")] * 2
    history.random.shuffle(changes)
    for number, change in enumerate(changes, 1):
        getattr(history, change)()
        if number % 10 == 0 or history.random.random() < 0.5:
            cli.index(url, *history.options)
        if number % 10 == 0:
            fresh = new_cli()
            fresh.index(url, *history.options)
            expected = Workspace(fresh.home)
            assert tables_of(workspace) == tables_of(expected), changes[:number]
            found, wanted = results_of(workspace, WORDS), results_of(expected, WORDS)
            assert any(wanted.values())
            assert found == wanted, changes[:number]


def test_a_sync_reads_and_parses_only_what_changed(cli, workspace, shop):
    def work_after(files):
        shop.commit(files)
        cli.ok("sync")
        return work_of_last_sync(workspace)

    cli.ok("add", "repo", shop.path)
    billing = SHOP["shop/billing.py"]
    assert work_after({"logo.png": b"\x89PNG\0\0\0\1"}) == (4, 2)
    assert work_after({"shop/billing.py": "def refund(): ...\n"}) == (1, 1)
    assert work_after({"shop/billing.py": billing}) == (1, 0), "a revert"
    assert work_after({"shop/billing.py": None, "shop/pay.py": billing}) == (1, 0), "a rename"
    assert work_after({"shop/shipping.py": None}) == (0, 0), "a deletion"
    assert cli.rows("select path, name from symbols") == [("shop/pay.py", "charge_card")]


def test_a_newer_extractor_redoes_every_file(cli, workspace, shop, monkeypatch):
    cli.index(shop.path)
    before = tables_of(workspace)
    monkeypatch.setattr(inputs, "GRAPH_VERSION", inputs.GRAPH_VERSION + 1)
    cli.ok("sync")
    assert work_of_last_sync(workspace) == (3, 2)
    assert tables_of(workspace) == before


def test_a_failing_source_stops_no_other_and_keeps_its_rows(cli, shop, tmp_path):
    moving = Repo(tmp_path / "moving")
    moving.commit({"notes.txt": "the walrus"})
    cli.index(moving.path)
    cli.ok("add", "repo", shop.path)
    moving.path.rename(tmp_path / "moved")

    result = cli.run("sync", "--json")

    assert result.code == 1
    assert "moving" in result.error
    assert [each["state"] for each in json.loads(result.out)["sources"]] == ["failed", "synced"]
    assert "last error (just now): " in cli.ok("status", "moving").out
    assert cli.found("walrus") == ["notes.txt"]

    (tmp_path / "moved").rename(moving.path)
    cli.ok("sync")
    assert [each["last_error"] for each in cli.json("status")["sources"]] == [None, None]


def test_ctrl_c_stops_the_whole_sync_and_not_just_one_source(cli, workspace, shop):
    def interrupt(step, done=0, total=None):
        if step == "fetching":
            signal.raise_signal(signal.SIGINT)

    for name in ("first", "second"):
        cli.ok("add", "repo", shop.path, "--name", name)
    with pytest.raises(KeyboardInterrupt):
        sync(workspace, watch=lambda source: interrupt if source == "first" else unwatched)
    assert {each["state"] for each in cli.json("status")["sources"]} == {"never synced"}


def test_reading_and_a_sync_with_nothing_to_do_never_import_dagster(cli, shop):
    cli.index(shop.path)
    commands = [["sync"], ["ask", "refunds"], ["search", "card"], ["sql", "from files"]]
    for words in [*commands, ["status"], ["doctor"]]:
        python = ("-X", "importtime", "-m", "lorehouse")
        result = finish(cli.start(*words, python=python, cwd=shop.path))
        imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
        assert result.code == 0
        assert "typer" in imported
        assert "dagster" not in imported, words
