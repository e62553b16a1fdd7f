import pytest

from connectors.drive import content, documents
from connectors.drive.markdown import cleaned_export
from connectors.http.errors import RateLimitedError, ServiceError, UnavailableError
from tests.support.drive import (
    DOC,
    NATIVE,
    PPTX,
    SHEET,
    SLIDES,
    XLSX,
    deck,
    is_content,
    refusal,
    workbook,
)
from tests.support.loopback import HANG_UP, Answer, Storage
from warehouse.store.batches import salvage

TOO_LARGE = refusal(403, "exportSizeLimitExceeded")


def test_every_tab_slide_and_upload_is_read(source, drive):
    book = workbook(Costs=[["item", "price"], ["disk", 5]], Owners=[["team"], ["payments"]])
    drive.add("Budget.pdf", SHEET, drive.top, {XLSX: book, "text/csv": b"item,price"})
    drive.add("Talk", SLIDES, drive.top, {PPTX: deck("Opening", "Closing")})
    drive.upload("raw.xlsx", book, type=XLSX)
    drive.upload("notes.md", rb"keep\_this", type="application/octet-stream")
    drive.doc("Page", "\ufeffpending\\_qa")
    drive.upload("photo.png", b"\x89PNG", type="image/png")
    drive.add("Survey.txt", f"{NATIVE}form", drive.top)

    texts = source.sync()

    assert texts.keys() == {"Budget.pdf", "Talk", "raw.xlsx", "notes.md", "Page"}
    assert texts["Budget.pdf"] == texts["raw.xlsx"]
    assert "disk" in texts["raw.xlsx"] and "payments" in texts["raw.xlsx"]
    assert (texts["notes.md"], texts["Page"]) == (r"keep\_this", "pending_qa")
    assert "Opening" in texts["Talk"] and "Closing" in texts["Talk"]
    assert len(drive.downloads()) == 5


@pytest.mark.parametrize(
    ("exported", "typed"),
    [
        ("See ![][image1]it\n\n[image1]: <data:image/png;base64,AAAA>\n", "See it"),
        ("![A chart][image2] ![](data:image/png;base64,AAAA)", "A chart"),
        (r"Set pending\_qa \= a\[0\] in C:\\tmp\!", r"Set pending_qa = a[0] in C:\tmp!"),
        (r"## **1\. Roll back** {#1.-roll-back}", "## 1. Roll back"),
        (r"\# not\_a heading", r"\# not_a heading"),
        (r"| a\|b | c\_d |", r"| a\|b | c_d |"),
        ("```\nre\\.x\n```\n`a\\.b` c\\.", "```\nre\\.x\n```\n`a\\.b` c."),
    ],
)
def test_an_export_reads_as_it_was_typed(exported, typed):
    assert cleaned_export(exported) == f"{typed}\n"


@pytest.mark.parametrize("answer", [TOO_LARGE, refusal(500, "internalError")])
def test_a_document_with_too_many_pictures_is_read_as_plain_text(source, drive, answer):
    drive.add("Big", DOC, drive.top, {"text/markdown": answer, "text/plain": b"\xef\xbb\xbfwords"})

    assert source.sync() == {"Big": "words"}


def test_files_that_cannot_be_had_are_named_and_hold_up_nothing(source, drive, monkeypatch):
    monkeypatch.setattr(content, "MOST_BYTES", 100)
    drive.add("Huge", SHEET, drive.top, {XLSX: TOO_LARGE})
    odd = drive.add("Odd", DOC, drive.top, {"text/markdown": refusal(403, "cannotExportFile")})
    locked = drive.add("locked.txt", "text/plain", drive.top, b"text", can_download=False)
    long = drive.upload("long.txt", b"x" * 101)
    drive.upload("torn.docx", b"PK", type="application/octet-stream")
    drive.doc("Page", "text")

    assert source.sync() == {"Page": "text"}
    assert source.skipped().keys() == {"Huge", "Odd", "locked.txt", "long.txt", "torn.docx"}
    assert "10 MB" in source.skipped()["Huge"] and "cannotExportFile" in source.skipped()["Odd"]
    assert not {locked, long} & set(drive.downloads())
    assert not source.has_news()

    drive.entries[odd].content = {"text/markdown": b"mended"}
    drive.change(locked, can_download=True)
    assert source.sync() == {"Page": "text", "Odd": "mended", "locked.txt": "text"}
    assert sorted(drive.downloads()) == sorted([odd, locked])


def test_a_file_that_keeps_failing_keeps_its_text_and_is_tried_again(source, drive):
    bad, good = drive.upload("a.txt", b"old"), drive.upload("b.txt", b"old")
    source.sync()
    drive.write(bad, "new")
    drive.write(good, "new")
    drive.before = lambda request: request.path.endswith(bad) and refusal(500, "internalError")

    assert source.sync() == {"a.txt": "old", "b.txt": "new"}
    assert source.table("partial_files", "path") == [("a.txt",)]
    drive.before = lambda request: None
    assert source.sync() == {"a.txt": "new", "b.txt": "new"}
    assert drive.downloads() == [bad]
    assert not source.table("partial_files", "path")


@pytest.mark.parametrize(
    ("answer", "error"),
    [(refusal(429, "rateLimitExceeded"), RateLimitedError), (Answer(500), UnavailableError)],
)
def test_a_sync_that_is_stopped_keeps_what_it_has(source, drive, monkeypatch, answer, error):
    monkeypatch.setattr(documents, "BATCH_FILES", 4)
    ids = [drive.upload(f"{number:02}.txt", b"text") for number in range(20)]
    drive.before = lambda request: request.path.split("/")[-1] in ids[6:] and answer
    with pytest.raises(error):
        source.pull()
    assert len(source.texts()) == 6

    drive.before = lambda request: None
    assert len(source.sync()) == 20
    assert sorted(drive.downloads()) == sorted(ids[6:])
    assert not source.skipped() and not source.has_news()


def test_passing_trouble_is_waited_out_for_as_long_as_drive_says(source, drive):
    drive.upload("a.txt", b"text")
    answers = [
        refusal(429, "rateLimitExceeded", {"Retry-After": 37}),
        refusal(403, "userRateLimitExceeded"),
        refusal(503, "backendError"),
        HANG_UP,
    ]
    drive.before = lambda request: is_content(request) and answers and answers.pop(0)

    assert source.sync() == {"a.txt": "text"}
    assert drive.time.sleeps[0] == 37


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (refusal(403, "accessNotConfigured"), "enable the Google Drive API"),
        (refusal(403, "dailyLimitExceeded"), "daily quota"),
        (refusal(401, "authError"), "check the key"),
        (refusal(429, "rateLimitExceeded", {"Retry-After": 9000}), "rate limit"),
        (Answer(403, b"Blocked by a proxy"), "HTTP 403"),
    ],
)
def test_trouble_with_the_account_is_not_blamed_on_a_file(source, drive, answer, words):
    drive.doc("Page", "text")
    drive.before = lambda request: is_content(request) and answer

    with pytest.raises(ServiceError, match=words):
        source.pull()
    assert not source.skipped() and not drive.time.sleeps


def test_a_token_that_ends_midway_is_replaced(source, drive):
    drive.doc("Page", "text")
    drive.before = lambda request: is_content(request) and setattr(drive, "token", "another")

    assert source.sync() == {"Page": "text"}


def test_the_token_does_not_follow_a_redirect(source, drive):
    drive.upload("a.txt", b"text")
    with Storage(drive.time) as storage:
        drive.before = lambda request: is_content(request) and storage.redirect(b"stored")
        assert source.sync() == {"a.txt": "stored"}


def test_a_repaired_store_is_filled_again(source, drive):
    drive.doc("Page", "text")
    gone = drive.doc("Gone", "text")
    source.sync()
    for segment in source.store.published().tables["drive_items"]:
        (source.store.data_dir / segment.file).write_bytes(b"torn")
    drive.delete(gone)
    salvage(source.store)

    assert source.sync() == {"Page": "text"}
