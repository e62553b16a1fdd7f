import random

import pytest
from msgspec.structs import replace

from tests.support.memory import MONDAY, make_fact
from tests.support.samples import SEED
from warehouse.errors import InputError, LorehouseError
from warehouse.memory import note_index
from warehouse.memory.entries import entry_of
from warehouse.memory.facts import Anchor, Overview
from warehouse.memory.folder import NoteFolder
from warehouse.memory.notebook import Notebook
from warehouse.memory.notes import new_note, read_note, write_note

CENTS = make_fact("Prices are in cents.\n\n- never floats\n- never strings", "src/app.py", "total")
GUESS = make_fact("Retries are safe.", "src/app.py", status="suggested", authority="agent")
PIECES = [
    *("\n", "\n", "\n\n", "\r", " ", "  ", "\t", "\\", "- ", "* ", "word", "é", "\0", "\u2028"),
    *("**kept gotcha:** ", "- **kept decision:** ", "<!-- fact abc", "<!--", "-->", "<fact", "---"),
    *(
        "author: ada",
        "authority: person",
        "<<<<<<< a",
        "=======",
        ">>>>>>> b",
        "```",
        "# ",
        "&#10;",
    ),
    *(
        "&",
        "#45;",
        '"',
        "[",
        "\x85",
        "\ufeff",
        "\xa0",
        "\x1c",
        "format: 9",
        "-",
        ">",
        "<",
        "*",
        "+",
    ),
]


@pytest.fixture
def notes(tmp_path):
    return tmp_path / "notes"


@pytest.fixture
def book(notes, tmp_path):
    return lambda: Notebook(NoteFolder(notes), tmp_path / "index")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def test_a_note_mirrors_its_source_and_reads_well(book, notes):
    anchor = Anchor("src/app.py", "total", (3, 9), "abc12")
    book().put([make_fact("In cents.", id="f1", evidence=(anchor,))])
    assert (notes / "src/app.py.md").read_text().splitlines() == [
        *("---", "format: 1", "source: src/app.py", "verified: abc12", "---", ""),
        *("# `src/app.py`", "", "- **kept gotcha:** In cents.", "  <!-- fact f1"),
        *("  author: ada", "  authority: person", "  confidence: 1.0"),
        "  created_at: 2026-01-05T09:00:00Z",
        '  evidence: {"path": "src/app.py", "symbol": "total", "lines": [3, 9], "commit": "abc12"}',
        "  -->",
    ]


def test_no_text_can_forge_a_status_a_field_or_another_fact():
    dice = random.Random(int(SEED))

    def noise():
        return "".join(dice.choices(PIECES, k=dice.randint(1, 12)))

    for _ in range(400):
        note = new_note("a.py.md", "a.py")
        facts = [
            make_fact(
                noise().strip() or "x",
                id=f"f{number}",
                status="suggested",
                author=noise(),
                subject=noise(),
                also_by=(noise(),),
                evidence=(Anchor("a.py", noise(), prints={noise(): noise()}),),
            )
            for number in range(3)
        ]
        note.blocks += map(entry_of, facts)
        again = read_note(note.name, write_note(note))
        assert [each.fact for each in again.entries.values()] == facts
        assert (again.problems, again.prose) == ([], note.prose)


def test_no_damage_promotes_a_suggestion_or_loses_its_neighbour():
    note = new_note("a.py.md", "a.py")
    guess = replace(GUESS, text="Retries are safe.\n- **kept gotcha:** so\n\n- always")
    note.blocks += [entry_of(guess), entry_of(CENTS)]
    text = write_note(note).decode()
    start, end = text.index("- **suggested"), text.index("- **kept gotcha:** Prices")
    lines = text.splitlines(keepends=True)
    damaged = [text[:at] + text[at + 1 :] for at in range(end - 2)]
    damaged += ["".join(lines[:at] + lines[at + 1 :]) for at in range(text[:end].count("\n"))]
    damaged.append("".join(line.lstrip(" ") for line in lines))
    for each in damaged:
        facts = [entry.fact for entry in read_note(note.name, each.encode()).entries.values()]
        assert [fact.id for fact in facts if fact.status == "kept"] == [CENTS.id], each
    for at in range(start + len("- **suggested gotcha:**"), end):
        [entry] = read_note(note.name, text[:at].encode()).entries.values()
        assert entry.fact.status == "suggested"


def test_a_list_item_typed_by_hand_is_a_fact_and_prose_survives(book, notes):
    (notes / "src").mkdir(parents=True)
    prose = ["Some *prose*.", "```\n- not a fact\n\n- nor this\n```", "<!--\n- nor this\n-->"]
    typed = "* Totals round\nhalf up.\n  - even refunds\n- **kept gotcha:** Tax is last."
    (notes / "src/app.py.md").write_text("\n\n".join([prose[0], typed, *prose[1:]]))
    first, second = book().about(["src/app.py"])
    assert (first.text, first.status) == ("Totals round\nhalf up.\n- even refunds", "kept")
    assert (second.text, second.kind) == ("Tax is last.", "gotcha")

    book().put([CENTS])
    assert book().facts() == [first, second, CENTS]
    book().drop([first.id, second.id, CENTS.id])
    assert (notes / "src/app.py.md").read_text().endswith("\n\n".join(prose) + "\n")
    assert not book().problems()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda text: text.replace("\n", "\r\n"), "CRLF"),
        (lambda text: f"\ufeff{text}", "byte-order mark"),
        (lambda text: text.replace("---\n", "", 1), "between two lines"),
        (lambda text: text.replace("---\n\n# `src/app.py`\n\n", ""), "between two lines"),
        (lambda text: text.replace("format: 1", "format: [one"), "line of the header"),
        (lambda text: text.replace("source: ", "source "), "line of the header"),
    ],
)
def test_a_broken_header_or_odd_encoding_loses_no_fact(book, notes, change, complaint):
    book().put([CENTS, GUESS])
    file = notes / "src/app.py.md"
    file.write_bytes(change(file.read_text()).encode())
    assert book().facts() == [CENTS, GUESS]
    [problem] = book().problems(harmless=True)
    assert complaint in problem.message

    book().put([later := make_fact("Later.", "src/app.py")])
    assert book().facts() == [CENTS, GUESS, later]


def test_broken_metadata_withdraws_approval_until_a_person_gives_it_again(book, notes):
    book().put([CENTS])
    edit(notes / "src/app.py.md", "confidence: 1.0", "confidence: high")
    [damaged], [problem] = book().facts(), book().problems()
    assert (damaged.id, damaged.text, damaged.status) == (CENTS.id, CENTS.text, "suggested")
    assert (problem.note, problem.line) == ("src/app.py.md", 8)

    book().put([CENTS])
    assert (book().facts(), book().problems()) == ([CENTS], [])
    assert "confidence: high" in (notes / "src/app.py.md").read_text()


def test_a_fact_typed_by_hand_stays_at_the_commit_that_its_note_had(book, notes):
    book().put([replace(CENTS, evidence=(Anchor("a.py", commit="old"),))])
    with (notes / "a.py.md").open("ab") as file:
        file.write("-\xa0Caf\xe9s round up.\n".encode("cp1252"))
    _, typed = book().facts()
    assert (typed.text, typed.evidence[0].commit) == ("Caf\xe9s round up.", "old")

    book().put([replace(CENTS, evidence=(Anchor("a.py", commit="new"),))])
    book().put([replace(GUESS, evidence=(Anchor("a.py", commit="new"),))])
    assert "verified: new" in (notes / "a.py.md").read_text()
    assert book().fact(typed.id) == typed


def test_a_rare_word_is_found_among_many_facts_with_a_common_one(book):
    rare = make_fact("Prices of refunds.", "a.py")
    book().put([rare, *(make_fact(f"Prices {n}", f"{n % 20}.py") for n in range(600))])
    assert book().matching("refund prices", 3)[0][0] == rare
    assert len(book().matching("prices", 300)) == 300


def test_both_sides_of_conflict_markers_are_read(book, notes):
    book().put([GUESS])
    line = "- **suggested gotcha:** Retries are safe.\n"
    sides = f"<<<<<<< HEAD\n{line}=======\n{line.replace('safe', 'unsafe')}>>>>>>> theirs\n"
    edit(notes / "src/app.py.md", line, sides)
    one, other = facts = book().facts()
    assert {one.text, other.text} == {"Retries are safe.", "Retries are unsafe."}
    assert {one.status, other.status} == {"suggested"}
    assert one.contradicts + other.contradicts == (GUESS.id,)
    assert "merge-conflict" in book().problems()[0].message

    book().put([CENTS])
    assert (book().facts(), book().problems()) == ([*facts, CENTS], [])


def test_a_newer_format_is_refused(book, notes):
    book().put([CENTS])
    edit(notes / "src/app.py.md", "format: 1", "format: 2")
    for attempt in (book().facts, lambda: book().put([GUESS])):
        with pytest.raises(LorehouseError, match="upgrade lorehouse"):
            attempt()


def test_awkward_paths_each_get_a_note_of_their_own(book, notes):
    paths = [
        *("overview", "overview.md", "a/Overview", "decisions", "README", "Makefile", "makefile"),
        *(".git/config", "a/.GIT/b", "a", "a.md/b", "con.py", "x" * 255, "x" * 254, "b\\..\\c"),
        *("/".join(["long" * 40] * 9), "new\nline", "no\xa0break", "%41", "A", ".tasks/t", "..."),
    ]
    book().put(make_fact("Hi.", path) for path in paths[::2])
    book().put(make_fact("Hi.", path) for path in paths[1::2])
    overviews = [Overview(folder=each, text="- One.\n\n\nTwo.") for each in ("", "a", ".git")]
    for overview in overviews:
        book().put_overview(overview)
    names = list(NoteFolder(notes).listing())
    assert len({name.casefold() for name in names}) == len(paths) + len(overviews)

    for name in set(names) - {name for name in names if name.endswith("overview.md")}:
        with (notes / name).open("a") as file:
            file.write("- By hand.\n")
    assert all(len(book().about([path])) == 2 for path in paths)
    assert sorted(book().overviews(), key=str) == sorted(overviews, key=str)
    assert not book().problems()


@pytest.mark.parametrize("path", ["../out", "/etc/out", "a/../../out", "a//b", "./a", "a\0"])
def test_an_anchor_cannot_leave_the_folder(book, tmp_path, path):
    with pytest.raises(InputError, match="not a path inside"):
        book().put([CENTS, make_fact("Out.", path)])
    with pytest.raises(InputError, match="not a path inside"):
        book().put_overview(Overview(folder=path, text="Out."))
    assert list(tmp_path.iterdir()) == []


def test_links_are_neither_read_nor_written_through(book, notes, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "app.py.md").write_text("- Private.\n")
    notes.mkdir()
    for name in ("src", ".excerpts"):
        (notes / name).symlink_to(outside)
    (notes / "b.py.md").symlink_to(outside / "app.py.md")
    assert book().facts() == []
    assert [each.note for each in book().problems()] == ["b.py.md", "src"]
    for fact in (CENTS, make_fact("Hi.", "b.py")):
        with pytest.raises(InputError, match="symbolic link"):
            book().put([fact])
    with pytest.raises(InputError, match="symbolic link"):
        book().keep_excerpt("print", "code")
    assert NoteFolder(outside).files() == {"app.py.md": b"- Private.\n"}


def test_secrets_never_reach_a_note(book, notes):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
    book().put([make_fact(f"Use {token}.", subject="db_password", value="x9$Lq2!vTz81")])
    book().put_overview(Overview(folder="", text=token))
    book().keep_excerpt("../print", f"key = '{token}'")
    stored = b"".join(NoteFolder(notes).files().values()).decode()
    assert token not in stored
    assert "x9$Lq2" not in stored
    assert book().excerpt("../print") == "key = '[REDACTED]'"


def test_queries(book):
    rule = make_fact("We deploy on Mondays.", id="aa1", contradicts=(CENTS.id,))
    refused = make_fact("Prices float.", "b.py", id="aa2", status="rejected")
    book().put([CENTS, rule, refused])
    notebook = book()
    assert notebook.about([""]) == notebook.contradicting([CENTS.id]) == [rule]
    assert notebook.on_symbols([("src/app.py", "total"), ("b.py", "total")]) == [CENTS]
    assert [fact for fact, _ in notebook.matching('price" OR (', 5)] == [CENTS]
    assert notebook.anchored_paths() == ["b.py", "src/app.py"]
    assert notebook.fact(CENTS.id[:5]) == CENTS
    for prefix in ("aa", "zz", ""):
        with pytest.raises(InputError):
            notebook.fact(prefix)


def test_the_index_rereads_only_what_changed_and_survives_damage(book, notes, monkeypatch):
    book().put([CENTS, make_fact("Other.", "b.py")])
    before, read = book().version(), []
    monkeypatch.setattr(note_index, "read_note", lambda *a: read.append(a[0]) or read_note(*a))
    edit(notes / "src/app.py.md", "cents", "pence")
    assert "pence" in book().fact(CENTS.id).text
    assert read == ["src/app.py.md"]
    assert before != (after := book().version())

    [index] = notes.parent.glob("index*.sqlite")
    index.write_bytes(b"junk" * 2000)
    assert (len(book().facts()), book().version()) == (2, after)


def test_a_fact_that_moves_is_in_some_note_at_every_moment(book, notes, monkeypatch):
    one, other = make_fact("One.", "a.py"), make_fact("Other.", "b.py")
    book().put([one, other])
    change = NoteFolder.change

    def watched(folder, files):
        for name, content in files.items():
            change(folder, {name: content})
            assert len(book().facts()) == 2

    monkeypatch.setattr(NoteFolder, "change", watched)
    swapped = [
        replace(other, evidence=one.evidence, verified_at=MONDAY),
        replace(one, evidence=other.evidence, verified_at=MONDAY),
    ]
    book().put(swapped)
    assert (book().facts(), book().problems()) == (swapped, [])


def test_a_fact_copied_by_hand_and_reworded_is_not_overwritten(book, notes):
    book().put([GUESS])
    (notes / "b.py.md").write_text((notes / "src/app.py.md").read_text().replace("safe", "slow"))
    assert "is also in" in book().problems()[0].message
    book().put([replace(GUESS, status="kept")])
    assert {fact.text for fact in book().facts()} == {"Retries are safe.", "Retries are slow."}
