import pytest
from msgspec.structs import replace

from connectors.git.pushing import WritableRemote
from lorehouse.cli.places import AGENT_VARIABLES
from lorehouse.memory.ledger import memory_at, memory_log
from lorehouse.memory.place import Place
from lorehouse.memory.sharing import pull_memory, push_memory, set_up_memory
from lorehouse.memory.storage import notebook_of
from tests.support.cli import Cli
from tests.support.git import Repo, git
from tests.support.memory import added_place, indexed_place, make_fact, save, texts
from warehouse.errors import InputError
from warehouse.workspace import Workspace

CENTS = make_fact("Prices are in cents.", "shop/cart.py")


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "the remote.git")
    return str(tmp_path / "the remote.git")


@pytest.fixture
def ours(workspace, shop):
    return added_place(workspace, shop)


@pytest.fixture
def theirs(tmp_path, shop):
    return added_place(Workspace(tmp_path / "their home"), shop)


@pytest.fixture
def cli(workspace, shop, monkeypatch):
    for name in AGENT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return Cli(workspace.home, shop.path)


def test_unrelated_memories_meet_fold_and_share_their_ledger(ours, theirs, remote, cli):
    save(ours, CENTS, make_fact("Ours."))
    twin = replace(CENTS, id="twin", author="bob")
    save(theirs, twin, make_fact("Theirs.", contradicts=(CENTS.id, "twin")))
    cli.ok("memory", "init", "--remote", remote)
    assert "Pushed 1 commit." in cli.ok("memory", "push").out
    set_up_memory(theirs, remote=remote)
    push_memory(theirs)
    assert cli.json("memory", "pull")["received"]["added"] >= 1

    assert texts(ours) == texts(theirs) == ["Ours.", CENTS.text, "Theirs."]
    [folded] = notebook_of(ours).about(["shop/cart.py"])
    assert {folded.author, *folded.also_by} == {"ada", "bob"}
    assert [x.contradicts for x in notebook_of(ours).contradicting([folded.id])] == [(folded.id,)]
    assert memory_log(ours) == memory_log(theirs)
    assert "Nothing to push." in cli.ok("memory", "push").out


def test_a_push_that_loses_a_race_merges_and_tries_again(ours, theirs, remote, monkeypatch):
    for place, text in ((ours, "Ours."), (theirs, "Theirs.")):
        set_up_memory(place, remote=remote)
        save(place, make_fact(text))
    push = WritableRemote.push

    def overtaken(*arguments, **options):
        monkeypatch.setattr(WritableRemote, "push", push)
        push_memory(theirs)
        push(*arguments, **options)

    monkeypatch.setattr(WritableRemote, "push", overtaken)
    assert push_memory(ours).received.added == 1
    pull_memory(theirs)
    assert texts(theirs) == ["Ours.", "Theirs."]


def test_a_link_that_arrives_by_pull_is_left_out(ours, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    other = Repo(tmp_path / "other")
    (other.path / "shop").symlink_to(outside)
    other.commit({"decisions.md": "- Theirs.\n", "README.md": "- Hi"}, "Add\n\nCode-Commit: abc")
    set_up_memory(ours, remote=str(other.path))
    save(ours, CENTS)
    assert texts(ours) == [CENTS.text, "Theirs."]
    assert list(outside.iterdir()) == []


def test_bad_choices_are_refused_and_save_nothing(ours, shop, cli):
    before = ours.workspace.settings_file.read_text()
    for options, complaint in (
        (["--remote", shop.path], "other than memory"),
        (["--remote", "https://ada:hunter2@127.0.0.1/x.git"], "holds a password"),
        (["--folder", "../out"], "inside the repository"),
        (["--folder", ".git/notes"], "inside the repository"),
        (["--folder", next(shop.path.glob("[a-z]*/")).name], "holds other files"),
        ([], "give one of"),
    ):
        assert complaint in cli.run("memory", "init", *options).error
    assert "has no remote" in cli.run("memory", "push").error
    assert ours.workspace.settings_file.read_text() == before


def test_memory_is_read_and_restored_as_of_a_code_commit(workspace, shop, cli):
    shop.commit({"a.txt": "1"})
    save(added_place(workspace, shop), CENTS)
    shop.commit({"a.txt": "2"})
    shop.commit({"a.txt": "3"})
    save(place := added_place(workspace, shop), make_fact("Later."))
    assert [fact["text"] for fact in cli.json("memory", "at", "HEAD~1")["facts"]] == [CENTS.text]
    assert "no memory was recorded" in cli.run("memory", "at", "HEAD~3").error
    assert "only a person" in cli.run("memory", "restore", "HEAD~1", "--agent", "bot").error

    assert "1 fact removed" in cli.ok("memory", "restore", "HEAD~1").out
    assert texts(place) == [CENTS.text]
    _, undone, _ = cli.json("memory", "log")["entries"]
    cli.ok("memory", "restore", undone["memory_commit"][:8])
    assert texts(place) == ["Later.", CENTS.text]


def test_notes_in_the_code_repository_are_written_but_never_committed(ours, shop, cli):
    save(ours, CENTS)
    assert "1 fact." in cli.ok("memory", "init", "--folder", "notes/").out
    save(ours, make_fact("Second."))
    assert shop.git("status", "--porcelain") == "?? notes/"
    assert shop.git("rev-parse", "HEAD") == ours.checkout.head

    shop.commit()
    place = indexed_place(ours.workspace, shop)
    save(place, make_fact("Uncommitted."))
    away = Place(ours.workspace, "shop")
    assert texts(away) == [CENTS.text, "Second."]
    assert len(memory_at(place, "HEAD").facts) == 2
    with pytest.raises(InputError, match="only be changed from a checkout"):
        save(away, CENTS)

    cli.ok("memory", "init", "--local")
    assert texts(away) == [CENTS.text, "Second.", "Uncommitted."]


def test_a_memory_folder_that_becomes_a_link_is_refused(ours, shop, tmp_path):
    set_up_memory(ours, folder="meta/notes")
    (shop.path / "meta").rename(tmp_path / "outside")
    (shop.path / "meta").symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="symbolic link"):
        save(ours, CENTS)
