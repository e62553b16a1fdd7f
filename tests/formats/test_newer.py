"""What a later release stored is refused in plain words, and left as it is."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from msgspec.structs import replace

from lorehouse.backups.saving import back_up
from lorehouse.memory.place import Place
from tests.support.cli import Cli
from tests.support.findings import parse_in_this_process
from tests.support.git import Repo
from tests.support.memory import indexed_place, make_fact, save
from tests.support.samples import SHOP
from tests.support.stored import example_model, example_vector, files_in
from warehouse.embeddings.update import update_embeddings
from warehouse.search.index import update_index
from warehouse.store.manifest import load_manifest, save_manifest
from warehouse.tokens import create_token
from warehouse.workspace import Workspace

REFUSAL = "has format 99, and this lorehouse reads up to"


@pytest.fixture(scope="module")
def current(tmp_path_factory):
    folder = tmp_path_factory.mktemp("current")
    workspace, repo = Workspace(folder / "home"), Repo(folder / "shop")
    repo.commit(SHOP)
    with pytest.MonkeyPatch.context() as patch:
        parse_in_this_process(patch)
        indexed_place(workspace, repo)
    update_index(workspace, "shop")
    update_embeddings(workspace, "shop", example_model(workspace), example_vector)
    save(Place(workspace, "shop"), make_fact("Prices are in cents."))
    create_token(workspace, "ci", None)
    return workspace.home


def manifest(home):
    path = home / "store/shop/manifest.json"
    save_manifest(path, replace(load_manifest(path), format=99))
    return path.parent


def state(home):
    with closing(sqlite3.connect(home / "state.sqlite")) as database:
        database.execute("pragma user_version = 99")
    return home / "state.sqlite"


def note(home):
    path = home / "memory/shop/decisions.md"
    path.write_text(path.read_text().replace("format: 1", "format: 99"))
    return path


def index(home):
    return next(home.glob("search/v*")).rename(home / "search/v99").parent


def vectors(home):
    return next(home.glob("embeddings/shop/v*")).rename(home / "embeddings/shop/v99").parent


@pytest.mark.parametrize(
    ("make_newer", "reading"),
    [
        (manifest, ["sql", "from files"]),
        (state, ["token", "list"]),
        (note, ["memory", "list"]),
        (index, ["search", "refunds"]),
        (vectors, ["search", "refunds"]),
    ],
)
def test_every_command_refuses_a_newer_store(current, new_cli, workspace, make_newer, reading):
    shutil.copytree(current, workspace.home)
    cli, path = new_cli(workspace.home), make_newer(workspace.home)

    def stored():
        return files_in(path) if path.is_dir() else path.read_bytes()

    before = stored()
    for words in (reading, ["sync"], ["doctor", "--repair"]):
        result = cli.run(*words)

        assert REFUSAL in result.out + result.err, words
        # Without vectors a search still has its words, and says so.
        assert result.code == (0 if make_newer is vectors and words is reading else 1), words
        assert stored() == before, words


@pytest.mark.parametrize("make_newer", [manifest, state, vectors])
def test_a_newer_store_is_neither_backed_up_nor_restored(
    current, workspace, tmp_path, monkeypatch, make_newer
):
    shutil.copytree(current, workspace.home)
    make_newer(workspace.home)

    refused = Cli(workspace.home, tmp_path).run("backup", "b.tar", "--despite-damage")

    assert REFUSAL in refused.error and not (tmp_path / "b.tar").exists()

    with monkeypatch.context() as later_release:
        later_release.setattr("warehouse.store.manifest.FORMAT_VERSION", 99)
        later_release.setattr("warehouse.state.FORMAT_VERSION", 99)
        later_release.setattr("warehouse.embeddings.store._LAYOUT", 99)
        back_up(workspace, tmp_path / "b.tar")

    assert REFUSAL in Cli(tmp_path / "new", tmp_path).run("restore", "b.tar").error
    assert not files_in(tmp_path / "new")
