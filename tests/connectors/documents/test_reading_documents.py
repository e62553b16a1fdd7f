import io
import os
import re
import zipfile
from datetime import datetime
from functools import partial

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from connectors.documents import MOST_BYTES, UnreadableError, is_readable, read_document
from connectors.documents.isolation import run_isolated
from connectors.documents.limits import MOST_MEMORY_BYTES, MOST_UNZIPPED_BYTES
from tests.support.documents import pdf, saved

CSV = 'Service,Owner,Note\ncafé,Zoë,"slow, at times"\npay,ops,\n'
RECORDS = "Service: café | Owner: Zoë | Note: slow, at times\nService: pay | Owner: ops\n"


def test_a_pdf_is_headed_by_its_page_numbers_and_its_text_makes_no_heading():
    text = read_document("a.PDF", pdf("First", None, "# not a heading", password=""))
    assert text == "# Page 1\n\nFirst\n\n# Page 3\n\n\\# not a heading\n"


def test_a_word_file_keeps_its_order_and_reads_as_if_changes_were_accepted():
    document = docx.Document()
    document.add_heading("Runbook", 0)
    cells = [cell for row in document.add_table(2, 2).rows for cell in row.cells]
    for cell, text in zip(cells, ["Service", "Owner", "pay", "ops"], strict=True):
        cell.text = text
    style = document.styles.add_style("House heading", 1)
    style.base_style = document.styles["Heading 2"]
    document.add_paragraph("Steps", style)
    document.add_paragraph("Restart", "List Bullet")
    tracked = f"""<w:sdt {nsdecls("w")}><w:sdtContent><w:p>
        <w:del><w:r><w:delText>old</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p></w:sdtContent></w:sdt>"""
    document.element.body.append(parse_xml(tracked))
    assert read_document("a.docx", saved(document)) == (
        "# Runbook\n\nService: pay | Owner: ops\n\n## Steps\n\n- Restart\n\nnew\n"
    )


def test_every_tab_is_read_with_values_as_they_are_shown():
    book = openpyxl.Workbook()
    book.active.append(["Only a note"])
    book.create_sheet("Empty")
    sheet = book.create_sheet("Limits")
    for row in (["Title"], [], [None, "Day", "Share", "Code"], [], [None, datetime(2026, 1, 2)]):
        sheet.append(row)
    sheet["C5"], sheet["C5"].number_format = 0.07, "0%"
    sheet["D5"], sheet["D5"].number_format = 42, "0000"
    assert read_document("a.xlsx", saved(book)) == (
        "# Sheet\n\nOnly a note\n\n# Limits\n\nTitle\nDay: 2026-01-02 | Share: 7% | Code: 0042\n"
    )


def test_slides_are_read_with_their_groups_and_notes():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Plan"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 1, 1).text = "Grouped"
    slide.notes_slide.notes_text_frame.text = "Say this"
    assert read_document("a.pptx", saved(deck)) == "# Slide 1: Plan\n\nGrouped\n\nNotes: Say this\n"


@pytest.mark.parametrize(
    "content",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CSV.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n", ",,\n,,,,\n")),
        *(re.sub(",(?! )", separator, CSV).encode() for separator in ";\t|"),
        ("sep=;\n" + re.sub(",(?! )", ";", CSV)).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert read_document("a.csv", content) == RECORDS


def test_titles_are_kept_but_are_no_header_and_numbers_are_none_either():
    assert read_document("a.csv", f"Owners,,\nAs of,May\n\n{CSV}".encode()) == (
        f"Owners\nAs of | May\n{RECORDS}"
    )
    assert read_document("a.csv", b"a;1,5\nb;2,5\n") == "a | 1,5\nb | 2,5\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Если оплата не проходит, перезапустите службу и проверьте журнал.\n", "cp1251"),
        ("支払いが失敗した場合は、サービスを再起動してログを確認してください。\n", "shift_jis"),
        ("Größe: señor, déjà vu\n", "cp1252"),
    ],
)
def test_text_in_an_older_encoding_is_recognised(text, encoding):
    assert read_document("a.txt", text.encode(encoding)) == text


def test_an_embedded_picture_is_left_out():
    assert read_document("a.md", b"![x](data:image/png;base64,AAAA==) y") == "![x]() y\n"


def test_the_media_type_decides_unless_it_says_too_little():
    assert is_readable("Plan v1.2", "text/markdown; charset=utf-8") and not is_readable("a.png")
    assert read_document("report.pdf", b"# A", "text/plain") == "# A\n"
    assert read_document("a.csv", CSV.encode(), "text/plain") == RECORDS


def bomb():
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range((MOST_UNZIPPED_BYTES >> 20) + 1):
            member.write(bytes(1 << 20))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.txt", lambda: bytes(MOST_BYTES + 1), "larger than 50 MB"),
        ("a.txt", lambda: b"word " * 1_000_001, "characters of text"),
        ("a.txt", lambda: bytes(range(256)), "not text"),
        ("a.pdf", lambda: pdf("Secret", password="x"), "encrypted"),
        ("a.pdf", lambda: pdf(None, None), "scanned"),
        ("a.pdf", lambda: pdf("Cut short")[:200], "corrupt"),
        ("a.xlsx", lambda: saved(docx.Document()), "corrupt"),
        ("a.pptx", bytes, "corrupt"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encry"),
        ("a.docx", bomb, "zip bomb"),
    ],
)
def test_an_unreadable_file_says_why(name, make, reason):
    with pytest.raises(UnreadableError, match=reason):
        read_document(name, make())


def test_a_parser_that_hangs_or_crashes_costs_only_its_file():
    with pytest.raises(UnreadableError, match="took more than"):
        run_isolated(partial(re.match, "(a+)+b", "a" * 99), 0.05)
    with pytest.raises(UnreadableError, match="crashed"):
        run_isolated(partial(os._exit, 1), 60)
    with pytest.raises(MemoryError):
        run_isolated(partial(bytes, 2 * MOST_MEMORY_BYTES), 60)
    assert "Fine" in read_document("a.pdf", pdf("Fine"))
