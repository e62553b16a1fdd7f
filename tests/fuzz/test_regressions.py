"""Input that once crashed a reader, ran away with time or memory, or was silently misread."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from connectors.git.changes import applied
from connectors.git.repository import Repository
from connectors.reports import read_report
from tests.fuzz.readers import READERS, databases, notes
from warehouse.errors import InputError
from warehouse.memory.notes import read_note

RECORD = b"SF:%b\nDA:1,1\nend_of_record\n"
NEW_FILE = b"FILE %b\n<<<<<<< OLD\n=======\nx\n>>>>>>> NEW\n"
NESTED = b"[" * 3000


def with_lines(bits):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(databases(None)[0])
        database.execute("update line_bits set numbits = ?", [bits])
        return database.serialize()


REPORTS = {
    "no end_of_record": lambda: b"SF:a\nDA:1,1\n" + RECORD % b"b",
    "cut short: its last": lambda: RECORD % b"a" + b"TN:",
    "it is cut short": lambda: databases(None)[0][:-100],
    "over 1,000,000 lines": lambda: with_lines(b"\xff" * 200_000),
    "span more lines": lambda: (
        b"mode: set\n" + b"".join(b"%d.go:1.1,50000.1 1 1\n" % n for n in range(20))
    ),
    "a suite's name is over": lambda: (
        b'<testsuite name="%b"><testcase/></testsuite>' % (b"x" * 5000)
    ),
    "a failure holds a suite": lambda: b"<testsuite><error>" * 2 + b"</error></testsuite>" * 2,
}


@pytest.mark.parametrize("problem", REPORTS)
def test_a_report_is_refused(problem):
    assert problem in read_report("report", REPORTS[problem]()).problem


def test_gzip_files_put_end_to_end_are_all_read():
    joined = gzip.compress(RECORD % b"a") + gzip.compress(RECORD % b"b")

    assert list(read_report("lcov.info.gz", joined).coverage.files) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("rules", b"true", b"9" * 5000),
        ("rules", b"true", NESTED),
        ("rules", b"[a-z]", b"[9-1]"),
        ("decision", b'"ada"', NESTED),
        ("task", b'"ada"', NESTED),
        ("task", b"2026-01-05T09:00:00Z", b"0001-01-01T00:00:00"),
    ],
    ids=range(6),
)
def test_a_file_of_toml_is_refused(name, old, new, tmp_path):
    [sample] = READERS[name].samples(tmp_path)

    assert old in sample and READERS[name].read(sample.replace(old, new), tmp_path) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"[3, 9]", b"[3, 2147483648]"), (b"2026-01-05T09:00:00Z", b"0001-01-01T00:00:00+23:59")],
)
def test_a_fact_with_an_impossible_number_is_kept_but_named(old, new):
    note = read_note("a.py.md", notes(None)[0].replace(old, new, 1))

    assert len(note.entries) == 3 and "is damaged" in note.problems[0].message


@pytest.mark.parametrize(
    "filler", [b"<!--\n" * 30_000, b"\r" * 100_000], ids=["comments", "returns"]
)
def test_a_long_note_is_not_read_over_and_over(filler):
    assert len(read_note("a.py.md", filler + b"- A fact.").entries) == 1


@pytest.mark.parametrize(
    "reply",
    [
        b"<<<<<<< OLD\n=======\n" * 5000,
        NEW_FILE % (b"x" * 300),
        NEW_FILE % b"b" + NEW_FILE % b"b/c",
    ],
    ids=["endless", "long name", "file and folder"],
)
def test_edits_are_refused_whole(reply, tmp_path):
    assert READERS["edits"].read(reply, tmp_path) is None


def test_a_diff_with_half_a_character_is_refused(tmp_path):
    with pytest.raises(InputError, match="surrogate"), applied(Repository(tmp_path), "", "\ud800"):
        pass


@pytest.mark.parametrize(
    ("name", "save_again"),
    [
        ("coverage json", lambda content: json.dumps(json.loads(content), sort_keys=True).encode()),
        ("decision", lambda content: content.replace(b"\n", b" \n")),
        ("task", lambda content: content.replace(b"\n", b" \n")),
    ],
)
def test_a_file_that_another_tool_has_saved_is_read(name, save_again, tmp_path):
    [sample] = READERS[name].samples(tmp_path)

    assert READERS[name].read(save_again(sample), tmp_path)
