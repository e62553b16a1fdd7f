"""The text layer of a PDF, a page at a time."""

import io
import unicodedata
from collections.abc import Iterator

from connectors.documents.limits import ENCRYPTED, UnreadableError
from connectors.documents.markdown import heading, prose

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def read_pdf(content: bytes) -> Iterator[str]:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(content))
    # One that only forbids printing or editing opens with an empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise UnreadableError(ENCRYPTED)
    has_words = False
    for number, page in enumerate(reader.pages, 1):
        if text := page.extract_text().translate(_LIGATURES).strip():
            has_words = has_words or any(map(str.isalpha, text))
            yield heading(1, f"Page {number}")
            yield prose(text) + "\n"
    if not has_words:
        raise UnreadableError("scanned or blank: no page has text")
