import pytest
from pyarrow.parquet import read_table

from connectors.http.errors import ServiceError
from tests.support.drive import FOLDER, KEY_ENV, ROBOT, DriveSource, refusal
from tests.support.loopback import HANG_UP, Answer


def is_listing(request):
    return request.path.endswith("/files")


def test_every_page_of_every_folder_is_read_and_the_trash_is_not(source, drive):
    deep = drive.folder("On call", drive.folder("Runbooks"))
    ids = [drive.doc(f"Page {number}", f"text {number}", deep) for number in range(8)]
    drive.change(ids[0], trashed=True)
    drive.doc("Elsewhere", "private", drive.other)

    assert source.sync() == {f"Runbooks/On call/Page {n}": f"text {n}" for n in range(1, 8)}
    assert source.rows("select title, url from documents where path like '%Page 1'") == [
        ("Page 1", f"https://drive.example.com/{ids[1]}/view")
    ]
    assert source.column("select count(*) from drive_items") == [10]


def test_paths_are_readable_and_unique(source, drive):
    for number, name in enumerate(["Plan v1.2", "Plan v1.2", "Plan v1.2 (2)", "a/b\nc", ".."]):
        drive.doc(name, str(number))
    for text in (b"old", b"new"):
        drive.upload("x.txt", text, drive.folder("Notes"))

    assert source.sync() == {
        "Plan v1.2": "0",
        "Plan v1.2 (3)": "1",
        "Plan v1.2 (2)": "2",
        "a-b c": "3",
        "Untitled": "4",
        "Notes/x.txt": "old",
        "Notes/x (2).txt": "new",
    }


def test_a_sync_with_no_changes_asks_three_times_and_publishes_nothing(source, drive):
    page = drive.doc("Page", "text")
    source.sync()
    version = source.store.published().version
    drive.change(page)  # Viewed.
    drive.doc("Elsewhere", "private", drive.other)

    assert not source.has_news()
    assert drive.paths() == ["/token", f"/drive/v3/files/{drive.top}", "/drive/v3/changes"]
    source.pull()
    assert (len(drive.requests), source.store.published().version) == (3, version)


def test_an_edit_costs_one_download_even_if_its_time_stands_still(source, drive):
    notes = drive.upload("notes.txt", b"old")
    drive.doc("Page", "text")
    source.sync()
    drive.write(notes, "new")

    assert source.sync() == {"notes.txt": "new", "Page": "text"}
    assert (drive.downloads(), drive.listed()) == ([notes], set())


def test_renames_and_moves_download_nothing(source, drive):
    folder = drive.folder("Old")
    one, two = drive.doc("A", "one", folder), drive.doc("B", "two", folder)
    source.sync()
    for id, name in ((folder, "New"), (one, "B"), (two, "A")):
        drive.change(id, name=name)

    assert source.sync() == {"New/B": "one", "New/A": "two"}
    assert (drive.downloads(), drive.listed()) == ([], {folder})


@pytest.mark.parametrize("how", ["parent", "trashed", "shared"])
def test_a_folder_takes_all_below_it_away_and_brings_it_back(source, drive, how):
    folder = drive.folder("Plans")
    drive.doc("Page", "text", drive.folder("2026", folder))
    before, there = source.sync(), getattr(drive.entries[folder], how)

    drive.change(folder, **{how: {"parent": drive.other, "trashed": True, "shared": False}[how]})
    assert source.sync() == {}
    drive.change(folder, **{how: there})
    assert source.sync() == before == {"Plans/2026/Page": "text"}


def test_what_changes_during_the_first_listing_is_not_missed(source, drive):
    folder = drive.folder("Late")

    def add_behind_the_walk(request):
        if is_listing(request) and folder in request.get("q"):
            drive.doc("Page", "text")

    drive.before = add_behind_the_walk
    assert source.sync() == {}
    assert source.sync() == {"Page": "text"}


@pytest.mark.parametrize("member", [True, False])
def test_a_shared_drive_is_followed_with_or_without_membership(workspace, drive, member):
    folder = drive.add("Docs", FOLDER, drive.shared_drive("Team", member), shared=True)
    page = drive.doc("Page", "old", folder)
    source = DriveSource(workspace, drive, folder)
    assert source.sync() == {"Page": "old"}
    drive.write(page, "new")

    assert source.sync() == {"Page": "new"}
    assert not drive.listed()


def test_shortcuts_are_followed_once_and_a_broken_one_is_named(source, drive):
    outside = drive.folder("Theirs", drive.other)
    page = drive.doc("Page", "outside", outside)
    hidden = drive.doc("Hidden", "secret", drive.add("Private", FOLDER, None))
    drive.shortcut("Again", drive.doc("Own", "inside"))
    drive.shortcut("Loop", drive.top, outside)
    drive.shortcut("Linked", outside)
    drive.shortcut("Broken", hidden)

    assert source.sync() == {"Own": "inside", "Linked/Page": "outside"}
    assert list(source.skipped()) == ["Broken"]
    drive.write(page, "edited")
    drive.change(hidden, shared=True)
    assert source.sync() == {"Own": "inside", "Linked/Page": "edited", "Broken": "secret"}
    drive.change(drive.other, trashed=True)
    assert source.sync() == {"Own": "inside", "Broken": "secret"}


def test_resource_keys_are_sent(source, drive):
    drive.entries[drive.top].key = "0-top"
    target = drive.add("Old.txt", "text/plain", drive.other, b"text", key="0-file")
    drive.shortcut("Old", target)
    source.configure(resource_key="0-top")

    assert source.sync() == {"Old": "text"}


@pytest.mark.parametrize(
    "answer",
    [
        Answer(200, {"files": [], "incompleteSearch": True}),
        Answer(200, b"<html>Sign in</html>"),
        Answer(200, {}),
        refusal(500, "backendError"),
        refusal(404, "notFound"),
        HANG_UP,
    ],
)
def test_a_failed_or_incomplete_listing_deletes_nothing(source, drive, answer):
    page = drive.doc("Page", "text")
    source.sync()
    drive.delete(page)
    drive.change(drive.top)
    drive.before = lambda request: is_listing(request) and answer

    with pytest.raises(ServiceError):
        source.pull()
    assert source.texts() == {"Page": "text"}
    drive.before = lambda request: None
    assert source.sync() == {}


@pytest.mark.parametrize("midway", [False, True])
def test_losing_the_folder_is_an_error_and_not_an_empty_folder(source, drive, midway):
    drive.doc("Page", "text")
    source.sync()
    drive.change(drive.top, shared=midway)
    drive.before = lambda request: is_listing(request) and drive.change(drive.top, shared=False)

    with pytest.raises(ServiceError, match=f"share the folder with {ROBOT}"):
        source.pull()
    assert source.texts() == {"Page": "text"}


def test_trashing_the_folder_removes_its_documents_and_says_so(workspace, drive):
    folder = drive.folder("Docs")
    drive.doc("Page", "text", folder)
    source = DriveSource(workspace, drive, folder)
    source.sync()

    drive.change(drive.top, trashed=True)
    with pytest.raises(ServiceError, match="in the trash"):
        source.sync()
    assert source.texts() == {}
    drive.change(drive.top, trashed=False)
    assert source.sync() == {"Page": "text"}


def test_a_rejected_page_token_restarts_that_listing(source, drive):
    for number in range(5):
        drive.doc(f"Page {number}", "text")
    answers = [refusal(400, "invalid")]
    drive.before = lambda request: request.get("pageToken") and answers and answers.pop()

    assert len(source.sync()) == 5
    assert not answers


@pytest.mark.parametrize("cause", ["a day", "another account", "a refused token"])
def test_a_full_listing_finds_what_the_feed_left_out(source, drive, monkeypatch, cause):
    gone = drive.doc("Gone", "text")
    drive.doc("Kept", "text")
    source.sync()
    del drive.entries[gone]
    assert not source.has_news()

    if cause == "a day":
        drive.time.tick(24 * 3600)
    elif cause == "another account":
        monkeypatch.setenv(KEY_ENV, drive.key().replace(ROBOT, "new@project.example.com"))
    else:
        drive.before = lambda request: request.path.endswith("/changes") and refusal(410, "gone")
    assert source.sync() == {"Kept": "text"}
    assert not drive.downloads()


def test_changing_the_folder_replaces_the_documents(source, drive):
    inner = drive.folder("Inner")
    drive.doc("Page", "text", inner)
    drive.doc("Outer", "text")
    source.sync()
    source.configure(location=inner)

    assert source.sync() == {"Page": "text"}


def test_another_repository_is_news_and_costs_no_download(source, drive):
    drive.doc("Page", "See `Cart.total`.")
    source.sync()
    source.configure(repo="shop")
    source.sync()

    assert source.table("mention_ties", "repo") == [("shop",)]
    assert not drive.downloads() and not source.has_news()


def test_a_deleted_document_leaves_the_disk_with_its_name(source, drive):
    for number in range(9):
        drive.doc(f"Page {number}", "text")
    secret = drive.doc("Layoffs", "Layoffs are planned.")
    source.sync()
    drive.delete(secret)
    source.sync()
    source.store.collect(grace_seconds=0)

    on_disk = str([read_table(path).to_pylist() for path in source.store.data_dir.iterdir()])
    assert "Page 8" in on_disk and "Layoffs" not in on_disk
