"""Word, Excel and PowerPoint files, which are zips of XML."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from typing import Any

from connectors.documents.limits import (
    ENCRYPTED,
    MOST_UNZIPPED_BYTES,
    MOST_ZIP_MEMBERS,
    UnreadableError,
)
from connectors.documents.markdown import heading, prose, table

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # Holds both encrypted files and those of Office 97.
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_HIDDEN = (f"{_WORD}del", f"{_WORD}moveFrom", _FALLBACK)
_HEADING_STYLE = re.compile(r"heading (\d)|title", re.IGNORECASE)
_BODY_LEVEL = 9  # Word's outline level for what is no heading.
_MOST_BASE_STYLES = 10  # A chain of them may loop.


def read_docx(content: bytes) -> Iterator[str]:
    import docx

    document = docx.Document(_opened(content))
    body = document.element.body
    for hidden in list(body.iter(*_HIDDEN)):
        hidden.getparent().remove(hidden)
    levels = {style.style_id: _style_level(style) for style in document.styles}
    has_text = False
    for block in _within(body, "p", "tbl"):
        if block.tag == f"{_WORD}tbl":
            text = "\n".join(table(map(_word_cells, _within(block, "tr"))))
            level = None
        else:
            text = _word_text(block)
            level = _outline_level(block) or levels.get(block.style)
            text = text if level or not text else prose(_bullet(block) + text)
        if text:
            has_text = True
            yield heading(level, text) if level else text + "\n"
    if not has_text and next(body.iter(f"{_WORD}drawing", f"{_WORD}pict"), None) is not None:
        raise UnreadableError("scanned: it has pictures and no text")


def _within(element: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags, through content controls and other wrappers."""
    for child in element:
        if str(child.tag).removeprefix(_WORD) in tags:
            yield child
        else:
            yield from _within(child, *tags)


def _word_text(element: Any) -> str:
    """With links, text boxes and tracked insertions, which a paragraph's own `text` omits."""
    parts = (
        "\n" if each.tag == f"{_WORD}p" else str(each)
        for each in element.iter(*(_WORD + tag for tag in ("p", "t", "tab", "br", "noBreakHyphen")))
        if each.getparent().tag != f"{_WORD}tabs"
    )
    return "".join(parts).strip()


def _word_cells(row: Any) -> list[str]:
    return [
        text
        for cell in _within(row, "tc")
        for text in (_word_text(cell), *[""] * (min(cell.grid_span, 64) - 1))
    ]


def _bullet(paragraph: Any) -> str:
    is_item = paragraph.find(f"{_WORD}pPr/{_WORD}numPr") is not None
    return "- " if is_item or (paragraph.style or "").startswith("List") else ""


def _style_level(style: Any) -> int | None:
    for _ in range(_MOST_BASE_STYLES):
        if style is None:
            break
        if named := _HEADING_STYLE.fullmatch(style.name or ""):
            return int(named[1] or 1)
        if style.element.find(f"{_WORD}pPr/{_WORD}outlineLvl") is not None:
            return _outline_level(style.element)
        style = getattr(style, "base_style", None)
    return None


def _outline_level(element: Any) -> int | None:
    found = element.find(f"{_WORD}pPr/{_WORD}outlineLvl")
    level = _BODY_LEVEL if found is None else int(found.get(f"{_WORD}val"))
    return level + 1 if level < _BODY_LEVEL else None


def read_xlsx(content: bytes) -> Iterator[str]:
    import openpyxl

    book = openpyxl.load_workbook(
        _opened(content), read_only=True, data_only=True, keep_links=False
    )
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Many programs write wrong ones, which would hide rows.
        lines = table([_cell_text(cell) for cell in row] for row in sheet.iter_rows())
        if first := next(lines, None):
            yield from (heading(1, sheet.title), first)
            yield from lines
            yield ""


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, int | float):
        shown_as = cell.number_format or ""
        if shown_as.endswith("%"):
            return f"{value * 100:.13g}%"
        return f"{value:.15g}".zfill(0 if shown_as.strip("0") else len(shown_as))
    return str(value)


def read_pptx(content: bytes) -> Iterator[str]:
    import pptx

    slides = pptx.Presentation(_opened(content)).slides
    has_text = False
    for number, slide in enumerate(slides, 1):
        title = slide.shapes.title
        name = title.text_frame.text.strip() if title is not None and title.has_text_frame else ""
        texts = list(_shape_texts(shape for shape in slide.shapes if shape != title))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            texts.append(prose(f"Notes: {notes.text}"))
        if name or texts:
            has_text = True
            yield heading(1, f"Slide {number}: {name}" if name else f"Slide {number}")
            yield from (f"{text}\n" for text in texts)
    if len(slides) and not has_text:
        raise UnreadableError("scanned or blank: no slide has text")


def _shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shape_texts(shape.shapes)
        elif getattr(shape, "has_table", False):
            yield "\n".join(table([cell.text for cell in row.cells] for row in shape.table.rows))
        elif shape.has_text_frame and shape.text_frame.text.strip():
            yield prose(shape.text_frame.text.strip())


def _opened(content: bytes) -> io.BytesIO:
    """A member is never read past its declared size, so those sizes bound the whole."""
    if content.startswith(_COMPOUND_FILE):
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in content
        raise UnreadableError(ENCRYPTED if is_encrypted else "in the format of Office 97-2003")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise UnreadableError(ENCRYPTED)
    if len(members) > MOST_ZIP_MEMBERS:
        raise UnreadableError(f"a zip bomb: more than {MOST_ZIP_MEMBERS:,} parts")
    if sum(member.file_size for member in members) > MOST_UNZIPPED_BYTES:
        raise UnreadableError(f"a zip bomb: unpacks to more than {MOST_UNZIPPED_BYTES >> 20} MB")
    return io.BytesIO(content)
