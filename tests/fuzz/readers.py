"""Each reader with its samples, what a sound result is, and the step that its results take next."""

import gzip
import io
import json
import math
import shutil
import tarfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from connectors.git.changes import applied, changes_between
from connectors.git.repository import Repository
from connectors.reports import read_report
from lorehouse.backups import archive
from lorehouse.fixing.edits import EditError, apply_edits
from lorehouse.issues import find_issue
from lorehouse.tasks.model import Account, Build, Doubt, Task, TaskReply, Trust
from lorehouse.tasks.records import Records
from lorehouse.tasks.text import task_text, tasks_text
from tests.support import mutating, sentry
from tests.support.builds import CART, SAMPLES, TOTAL, build, coverage_data, store_builds
from tests.support.git import Repo
from tests.support.memory import MONDAY, make_fact
from tests.support.stored import files_in
from tests.support.trees import store_files
from warehouse.errors import DamagedError, InputError
from warehouse.findings.decision_files import read_decisions, write_decision
from warehouse.findings.decisions import Decision, Standing
from warehouse.formats import NewerFormatError
from warehouse.memory.entries import entry_of
from warehouse.memory.facts import Anchor, Overview
from warehouse.memory.folder import NoteFolder
from warehouse.memory.indexing import replace_memories
from warehouse.memory.notebook import Notebook
from warehouse.memory.notes import new_note, overview_note, read_note, write_note
from warehouse.rules.parsing import parse_rules
from warehouse.search.index import update_index
from warehouse.sql import run_sql
from warehouse.store.batches import committing
from warehouse.store.source import SourceStore
from warehouse.triage.store import replace_events
from warehouse.workspace import Workspace

TEXT = (mutating.of_bytes, mutating.of_lines, mutating.of_numbers)
FIELDS = (*TEXT, *[mutating.of_fields] * 3)
JSON = (mutating.of_bytes, *[mutating.of_json] * 3)


@dataclass(frozen=True)
class Reader:
    samples: Callable[[Path], list[bytes]]
    mutations: Sequence[Callable]
    read: Callable[[bytes, Path], object]  # Returns None for input that was refused clearly.
    store: Callable[[Workspace, list], None] = lambda workspace, results: None
    examples: int = 40


def printed(value):
    """As `--json` would, which fails on half a surrogate pair."""
    return json.loads(msgspec.json.encode(value))


def show(workspace, *views):
    lists = ", ".join(f"(select list(t) from {view} t)" for view in views)
    printed(run_sql(workspace, f"select {lists}"))


def service(workspace, kind):
    with workspace.editing_settings() as document:
        document.setdefault("sources", {})[kind] = {"kind": kind, "location": "acme/shop"}
    return SourceStore(workspace, kind)


# Test reports and coverage.


def reports(*patterns):
    return lambda _: [x.read_bytes() for each in patterns for x in sorted(SAMPLES.glob(each))]


def databases(_):
    lines = {f"{TOTAL}|run": {"shop/cart.py": [1, 5]}, "": {"shop/cart.py": [4], "a.py": [900]}}
    return [coverage_data(lines), coverage_data(lines, branch=True)]


def gzipped(folder):
    return [gzip.compress(each, mtime=0) for each in reports("pytest.xml", "*.lcov")(folder)]


def report_of(content, _):
    report = read_report("junit.xml", content)
    printed(report)
    if report is None or report.problem:
        assert report is None or not (report.results or report.coverage)
        return None
    for each in report.results:
        assert each.seconds is None or (math.isfinite(each.seconds) and each.seconds >= 0)
        assert each.test.from_key(each.test.key) == each.test
    for groups in report.coverage.files.values() if report.coverage else ():
        lines = [line for group in groups for line in group.lines]
        assert len(lines) == len(set(lines)) and all(0 < line < 2**31 for line in lines)
        assert all(x < len(report.coverage.contexts) for group in groups for x in group.contexts)
    return report


def store_reports(workspace, results):
    store_files(workspace, CART)
    store_builds(workspace, *(build(n, each, commit="a" * 40) for n, each in enumerate(results)))
    show(workspace, "builds", "build_reports", "test_results")


# Sentry events.


def events(_):
    frame = {"filename": "shop/cart.py", "function": "total", "lineno": 5, "in_app": True}
    frame |= {
        "context_line": "return n * RATE",
        "abs_path": "/app/shop/cart.py",
        "vars": {"token": "abcdefg"},
    }
    raw = sentry.crash(release="1.0", timestamp=1_700_000_000, environment="production")
    raw["exception"]["values"][0] |= {"stacktrace": {"frames": [frame]}, "thread_id": 1}
    raw |= {"user": {"email": "ada@example.com"}, "request": {"headers": [["Cookie", "a=b"]]}}
    raw |= {"threads": {"values": [{"id": 1, "crashed": True}]}, "transaction": "/cart"}
    logged = {"event_id": "e" * 32, "logentry": {"formatted": "Slow"}, "tags": {"release": "2"}}
    return [json.dumps(each).encode() for each in (raw, sentry.as_rest(raw, "a" * 40), logged)]


def issue_of(content, folder):
    (folder / "event.json").write_bytes(content)
    try:
        issue = find_issue(Workspace(folder), str(folder / "event.json"))
    except InputError:
        return None
    assert "\\u0000" not in json.dumps(printed(issue)).replace("\\\\", "")
    return issue


def store_issues(workspace, results):
    store = service(workspace, "sentry")
    with committing(store) as batch:
        issues = [replace(x, id=str(n), short_id=f"S-{n}") for n, x in enumerate(results)]
        replace_events(batch.draft, issues)
    update_index(workspace, store.name)
    show(workspace, "errors", "error_frames")


# Notes, and the other files of a memory.

ANCHOR = Anchor("a.py", "total", (3, 9), "c" * 40, "b" * 40, {"body": "0123"})


def notes(_):
    note = new_note("a.py.md", "a.py")
    full = {"subject": "unit", "value": "cents", "reviewer": "bo", "origin": "https://example.com"}
    full |= {"reviewed_at": MONDAY, "verified_at": MONDAY, "contradicts": ("b",), "also_by": ("c",)}
    note.put(entry_of(make_fact("Prices are\nin cents.", evidence=(ANCHOR,), **full)))
    note.put(entry_of(make_fact("Fees vary.", "a.py", status="suggested")))
    return [write_note(note) + b"\n- Typed by hand.\n\n```\n- Not a fact.\n```\n"]


def overviews(_):
    told = Overview(
        folder="shop", text="The cart.", commit="c" * 40, hot_paths=(ANCHOR,), files=("a",)
    )
    return [write_note(overview_note("shop/overview.md", told))]


def note_named(name):
    def read(content, _):
        try:
            note = read_note(name, content)
        except NewerFormatError:
            return None
        facts = [each.fact for each in note.entries.values()]
        printed([facts, note.overview(), note.problems])
        written = write_note(note)
        if len(read_note(name, written).entries) < len(facts):  # A mended fence may enclose one.
            assert all(each.lines[0].encode() in written for each in note.entries.values())
        return name, content

    return read


def store_notes(workspace, results):
    store, folder = service(workspace, "memory"), NoteFolder(workspace.memory_dir)
    folder.path.mkdir(parents=True)
    facts = []
    for number, (name, content) in enumerate(results):
        (folder.path / str(number) / name).parent.mkdir(parents=True)
        (folder.path / str(number) / name).write_bytes(content)
        facts += [each.fact for each in read_note(name, content).entries.values()]
    notebook = Notebook(folder, workspace.home / "index")
    printed([notebook.facts(), notebook.problems()])
    with committing(store) as batch:
        replace_memories(
            batch.draft, "app", [replace(x, id=str(n)) for n, x in enumerate(facts)], ()
        )
    update_index(workspace, store.name)
    show(workspace, "memories", "memory_anchors")


def decisions(folder):
    said = {"rule": "dead-code", "author": "ada", "at": MONDAY, "reason": "It is a hook."}
    write_decision(NoteFolder(folder), Decision(id="a", verdict="wrong", finding="f", **said))
    return [(folder / ".findings/a.markdown").read_bytes()]


def decision_of(content, folder):
    (folder / ".findings/a.markdown").write_bytes(content)
    found, problems = read_decisions(NoteFolder(folder))
    assert len(found) + len(problems) == 1
    printed([found, problems, [each.fades_at for each in found]])
    Standing(found, MONDAY)
    return found[0] if found else None


def tasks(folder):
    task = Task(
        id="a",
        state="open",
        author="ada",
        authority="person",
        base="c" * 40,
        started_at=MONDAY,
        request="Wrap gifts.",
        paths=("a.py",),
        trust=Trust(MONDAY, (Doubt("shop", "behind", "sync"),)),
        evidence={"code": Account(2, ("a.py",)), "tests": Account(claim="Ran them.")},
        build=Build(changed=("a.py#total",), tests=(TOTAL,), more_tests=2),
    )
    Records(NoteFolder(folder)).put(task)
    return [(folder / ".tasks/a.markdown").read_bytes()]


def task_of(content, folder):
    (folder / ".tasks/a.markdown").write_bytes(content)
    listing = Records(NoteFolder(folder)).all()
    assert len(listing.tasks) + len(listing.notes) == 1
    printed([listing, tasks_text(listing)])
    for task in listing.tasks:
        printed(task_text(TaskReply(task, "show", None, {})))
    return listing.tasks[0] if listing.tasks else None


RULES = b"""[[rule]]
name = "layers"
kind = "never-imports"
code = ["shop/**", "#Cart.*"]
targets = "web/[a-z]*.py"
except = ["shop/old.py#main"]
reason = "The shop knows no web."
source = "README.md#layers"

[[rule]]
name = "guarded"
kind = "route-guard"
guard = "require_user"
methods = ["POST"]
tests = true
reason = "Only users write."
source = "memory:1"
"""


def rules_of(content, _):
    try:
        rules = parse_rules(content.decode(errors="replace"))
    except InputError as error:
        printed(str(error))
        return None
    printed([each.statement() for each in rules])
    return rules


# Diffs, and a model's edits.

BEFORE = {"a.py": "".join(f"line_{n} = {n}\n" for n in range(20)), "old.py": "x = 1\n", "b": b"\0"}


@cache
def _base_in(folder):
    return Repo(folder / "repo").commit(BEFORE)


def diffs(folder):
    base, repo = _base_in(folder), Repo(folder / "repo")
    edited = BEFORE["a.py"].replace("= 1\n", "= 7\n").replace("= 18", "= 8")
    found = []
    for files in (
        {"a.py": edited},
        {"old.py": None, "é new.py": "x = 1\n", "b": b"\0\1", "c": "2"},
    ):
        head = repo.commit(files)
        found.append(Repository(repo.path).read("diff", "--binary", "-M", base, head))
    return found


def changes_of(content, folder):
    base, diff = _base_in(folder), content.decode(errors="surrogateescape")
    try:
        with applied(Repository(folder / "repo"), base, diff) as (scratch, tree):
            changes = changes_between(scratch, base, tree)
    except InputError as error:
        printed(str(error))
        return None
    printed(changes)
    return changes


EDITS = (
    b"FILE a.py\n<<<<<<< OLD\nx = 1\n=======\nx = 2\n>>>>>>> NEW\n\n"
    b"FILE new/b.py\n<<<<<<< OLD\n=======\ny = 1\n>>>>>>> NEW\n"
)


def edited_by(content, folder):
    root = folder / "tree"
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    (root / "a.py").write_text("x = 1\n")
    try:
        apply_edits(root, content.decode(errors="replace"))
    except EditError:
        assert files_in(root) == {"a.py": b"x = 1\n"}
        return None
    return files_in(root)


# Backups.

BACKED_UP = {"lorehouse.toml": b"# Settings\n", f"memory/{'é' * 60}.md": b"- A fact.\n"}


def backups(folder):
    for name, compressed in (("plain", False), ("packed", True)):
        with archive.writing(folder / name, compressed=compressed) as writer:
            writer.add("memory", folder)
            for member, content in BACKED_UP.items():
                (folder / "member").write_bytes(content)
                writer.add(member, folder / "member")
            writer.finish(archive.Summary(created_at=MONDAY, lorehouse="1", files=2, bytes=21))
    return [
        (folder / "plain").read_bytes().rstrip(b"\0") + bytes(1024),
        (folder / "packed").read_bytes(),
    ]


def of_tar(random, content):
    """Changes a member's header, and gives it a checksum that fits."""
    try:
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            members = [(each, tar.extractfile(each)) for each in tar]
            member, _ = random.choice(members)
            if field := random.choice(["path", "size", "mtime", "uid", "GNU.sparse.map", None]):
                value = str(random.choice([*mutating.NUMBERS, *mutating.TEXTS]))
                member.pax_headers = {field: "workspace/" * (field == "path") + value}
            else:
                member.type = random.choice(tarfile.SUPPORTED_TYPES)
            with tarfile.open(fileobj=(written := io.BytesIO()), mode="w") as changed:
                for each in members:
                    changed.addfile(*each)
    except Exception:  # An earlier mutation left no archive to change.
        return content
    return written.getvalue()


def unpacked(content, folder):
    (folder / "backup").write_bytes(content)
    with TemporaryDirectory(dir=folder) as scratch:
        try:
            archive.unpack(folder / "backup", Path(scratch, "home"))
        except (InputError, DamagedError, NewerFormatError):
            assert {each.name for each in Path(scratch).iterdir()} <= {"home"}
            return None
        assert files_in(Path(scratch, "home")) == BACKED_UP
    return BACKED_UP


READERS = {
    "junit": Reader(reports("*.xml"), (*TEXT, *[mutating.of_xml] * 3), report_of, store_reports),
    "lcov": Reader(reports("*.lcov"), TEXT, report_of, store_reports),
    "go profile": Reader(reports("*.out"), TEXT, report_of, store_reports),
    "coverage json": Reader(reports("*.json"), JSON, report_of, store_reports),
    "coverage database": Reader(
        databases, (mutating.of_bytes, mutating.of_sqlite), report_of, store_reports
    ),
    "gzip": Reader(gzipped, [mutating.of_bytes], report_of),
    "event": Reader(events, JSON, issue_of, store_issues),
    "note": Reader(notes, FIELDS, note_named("a.py.md"), store_notes),
    "overview": Reader(overviews, FIELDS, note_named("shop/overview.md"), store_notes),
    "decision": Reader(decisions, FIELDS, decision_of),
    "task": Reader(tasks, FIELDS, task_of),
    "rules": Reader(lambda _: [RULES], FIELDS, rules_of),
    "diff": Reader(diffs, TEXT, changes_of, examples=10),
    "edits": Reader(lambda _: [EDITS], TEXT, edited_by),
    "backup": Reader(backups, (mutating.of_bytes, of_tar), unpacked),
}
