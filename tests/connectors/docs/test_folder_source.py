import os
import shutil

import pytest

from connectors.docs import source
from tests.support.documents import Folder, pdf
from warehouse.errors import LorehouseError
from warehouse.store.batches import committing, salvage


@pytest.fixture
def folder(workspace, tmp_path):
    return Folder(workspace, tmp_path / "notes")


def test_only_what_changed_is_read(folder, monkeypatch):
    folder.pull({"a.md": "one", "sub/b.txt": "two", "bad.txt": bytes(range(256))})
    version = folder.store.published().version
    with monkeypatch.context() as patch:
        patch.setattr(source, "content_of", lambda entry: pytest.fail(f"read {entry.path}"))
        assert not source.has_news(folder.store)
        folder.pull()
    assert folder.store.published().version == version

    before = (folder.path / "a.md").stat()
    folder.write({"a.md": "uno"})
    os.utime(folder.path / "a.md", ns=(before.st_atime_ns, before.st_mtime_ns))
    (folder.path / "sub/b.txt").unlink()
    assert source.has_news(folder.store)
    assert folder.pull() == {"read": 1, "skipped": 0, "removed": 1}
    assert folder.rows("select path, text from files") == [("a.md", "uno\n")]


def test_a_skipped_file_is_named_until_it_is_mended_or_deleted(folder):
    folder.pull({"a.pdf": pdf("Fine"), "b.pdf": b"broken", "old.doc": b""})
    folder.pull({"a.pdf": pdf("Locked", password="x")})
    assert folder.paths() == [] and folder.problems().keys() == {"a.pdf", "b.pdf", "old.doc"}
    (folder.path / "old.doc").unlink()
    folder.pull({"b.pdf": pdf("Mended")})
    assert folder.paths() == ["b.pdf"]
    assert folder.problems() == {"a.pdf": "encrypted with a password"}


def test_a_missing_or_unmounted_folder_deletes_nothing(folder):
    folder.pull({"a.md": "one"})
    shutil.rmtree(folder.path)
    with pytest.raises(LorehouseError, match="cannot read the folder"):
        folder.pull()
    folder.path.mkdir()
    with committing(folder.store) as batch:
        batch.cursor["device"] = "another"
    with pytest.raises(LorehouseError, match="is it mounted"):
        folder.pull()
    assert folder.paths() == ["a.md"]


def test_an_unreadable_subfolder_keeps_its_documents(folder, monkeypatch):
    folder.pull({"sub/a.md": "one", "subway.md": "two"})
    (folder.path / "subway.md").unlink()
    scandir = os.scandir

    def refusing(path):  # Permissions do not stop root.
        if path == folder.path / "sub":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        folder.pull()
    assert (folder.paths(), list(folder.problems())) == (["sub/a.md"], ["sub/"])
    folder.pull()
    assert (folder.paths(), folder.problems()) == (["sub/a.md"], {})


def test_links_lead_nowhere_outside_and_clutter_is_ignored(folder, tmp_path):
    (tmp_path / "private.md").write_text("private")
    links = {
        "out.md": "../private.md",
        "up": "..",
        "loop": ".",
        "in.md": "a.md",
        "self.md": "self.md",
    }
    for name, target in links.items():
        (folder.path / name).symlink_to(target)
    os.mkfifo(folder.path / "pipe.txt")
    folder.pull(dict.fromkeys(["a.md", "~$a.docx", "._a.md", ".git/b.md", "a.png"], "text"))
    assert folder.paths() == ["a.md", "in.md"]
    assert folder.problems() == dict.fromkeys(
        ["out.md", "up"], "a link that leads outside the folder"
    )


def test_a_name_that_is_not_utf8_is_still_read(folder):
    folder.pull({os.fsdecode(b"caf\xe9.md"): "text"})
    assert folder.paths() == ["caf\\xe9.md"]


def test_an_interrupted_sync_resumes_where_it_stopped(folder, monkeypatch):
    monkeypatch.setattr(source, "BATCH_FILES", 2)

    def interrupt(step, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        folder.pull({f"{n}.md": "text" for n in range(5)}, interrupt)
    assert source.has_news(folder.store) and folder.pull()["read"] == 3
    assert len(folder.paths()) == 5


def test_a_repair_does_not_hide_a_deletion(folder):
    folder.pull({"a.md": "one", "b.md": "two"})
    salvage(folder.store)
    (folder.path / "a.md").unlink()
    folder.pull()
    assert folder.paths() == ["b.md"]


def test_links_follow_the_settings(folder):
    folder.pull({"a b.md": "text"})
    folder.configure(web_url="https://wiki.example/docs")
    folder.pull()
    assert folder.rows("select url from documents") == [("https://wiki.example/docs/a%20b.md",)]
