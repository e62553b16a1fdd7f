"""Turn a file's bytes into text, without moving any line."""

import codecs
import re

_SAMPLE_SIZE = 8000  # As far as git looks when it decides what is binary.
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_PDF = b"%PDF-"
_CONTROLS = bytes(byte for byte in range(32) if byte not in b"\b\t\n\v\f\r\x1a\x1b")
_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # First, because it starts with UTF-16's mark.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARATION = re.compile(
    rb"""(?:[^\n]*\n)?[ \t\f]*\#[^\n]*?coding[:=][ \t]*([-\w.]+)
       | <\?xml[^>]*?encoding=["']([-\w.]+)""",
    re.VERBOSE,
)
_NOT_CHARACTER_SETS = {"idna", "punycode", "raw-unicode-escape", "unicode-escape"}
# Keyed as "surrogateescape" writes bytes. The five that cp1252 lacks are read as Latin-1.
_STRAY_BYTES = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)
}


class NotTextError(ValueError):
    """The bytes hold nothing that a person would read."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def decode(data: bytes) -> str:
    """Return text in which only "\\n" ends a line, and which always encodes as UTF-8."""
    if data.startswith(_LFS_POINTER):
        raise NotTextError("Git LFS pointer")
    if data.startswith(_PDF):
        raise NotTextError("binary")
    text = _decode_wide(data)
    if text is None:
        text = _decode_narrow(data.removeprefix(codecs.BOM_UTF8))
    return text.replace("\r\n", "\n") if "\r" in text else text


def _decode_wide(data: bytes) -> str | None:
    """Read UTF-16 or UTF-32; None if it is neither."""
    for mark, encoding in _WIDE_MARKS:
        if data.startswith(mark):
            text = data.decode(encoding, "replace")
            if not _is_readable(text):
                raise NotTextError("binary")
            return text
    sample = data[:_SAMPLE_SIZE]
    if b"\0" not in sample:
        return None
    # With no mark, the zero halves of ASCII characters give the byte order away.
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 8 < len(sample):
        return None
    order = "be" if even > odd else "le"
    for encoding in (f"utf-16-{order}", "utf-32-le", "utf-32-be"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if ("\n" in text or text.isascii()) and _is_readable(text):
            return text
    return None


def _is_readable(text: str) -> bool:
    sample = "".join(text[:_SAMPLE_SIZE].split())
    odd = sum(not character.isprintable() for character in sample)
    damaged = sample.count("\ufffd", 0, -1)  # The last character may just be cut short.
    return (odd + damaged) * 20 <= len(sample)


def _decode_narrow(data: bytes) -> str:
    has_nul = b"\0" in data
    if has_nul and _control_share(data) > 0.01:
        raise NotTextError("binary")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        if has_nul or _control_share(data[:_SAMPLE_SIZE]) > 0.02:
            raise NotTextError("binary") from None
        return _decode_as_declared(data) or _decode_western(data)
    # Source files do hold the odd NUL, in a string, and parsers take it for the end.
    return text.replace("\0", "\ufffd") if has_nul else text


def _control_share(data: bytes) -> float:
    return 1 - len(data.translate(None, _CONTROLS)) / len(data)


def _decode_as_declared(data: bytes) -> str | None:
    declaration = _DECLARATION.match(data[:1000])
    if declaration is None:
        return None
    name = declaration[1] or declaration[2]
    try:
        encoding = codecs.lookup(name.decode()).name
        # A declaration that was legible as ASCII cannot be right about UTF-16 or EBCDIC.
        if encoding in _NOT_CHARACTER_SETS or name.decode(encoding) != name.decode():
            return None
        text = data.decode(encoding)
    except (LookupError, ValueError):
        return None
    return text if text.count("\n") == data.count(b"\n") else None


def _decode_western(data: bytes) -> str:
    """Keep whatever is valid UTF-8, and read each other byte as cp1252."""
    return data.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
