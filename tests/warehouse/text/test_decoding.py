import codecs
import gzip
import random
import struct

import pytest

from warehouse.text.decoding import NotTextError, decode

TEXT = "def café():\n    return '日本語 🎉'\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"], ids=str
)
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["unmarked", "marked"])
def test_unicode_is_read_with_or_without_a_byte_order_mark(encoding, mark):
    assert decode((mark + TEXT.replace("\n", "\r\n")).encode(encoding)) == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# -*- coding: koi8-r -*-\nname = 'привет'\n", "koi8-r"),
        ("#!/usr/bin/python\n# vim: fileencoding=shift_jis\nname = '日本語'\n", "shift_jis"),
        ('<?xml version="1.0" encoding="ISO-8859-7"?>\n<a>αβγ</a>\n', "iso-8859-7"),
        ("naïve café\n", "latin-1"),
        ("“quoted” costs €5\n", "cp1252"),
    ],
)
def test_older_encodings_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "name", ["nonsense", "ascii", "utf-16", "cp037", "unicode_escape", "hex", "rot13", "undefined"]
)
def test_a_wrong_declaration_is_ignored(name):
    text = f"# coding: {name}\ncafé = '\\ud800\\n'\n"
    assert decode(text.encode("latin-1")) == text


def test_a_stray_byte_does_not_garble_the_rest():
    assert decode("日本語 caf".encode() + b"\xe9\n") == "日本語 café\n"


def test_a_stray_nul_does_not_hide_a_source_file():
    code = "const a = 1;\n" * 20
    assert decode(f"{code}'\0'".encode()) == f"{code}'\ufffd'"


def test_only_a_line_feed_ends_a_line():
    assert decode("a\r\nb\rc\fd\u2028e\n".encode()) == "a\nb\rc\fd\u2028e\n"


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE])
def test_an_empty_file_is_text(data):
    assert decode(data) == ""


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
        b"%PDF-1.4\n%\xe2\xe3\n1 0 obj\n",
        b"\0\1\2\3",
        bytes(1000),
        gzip.compress(TEXT.encode()),
        struct.pack("<200H", *range(200)),
        random.Random(1).randbytes(4000).replace(b"\0", b""),
        codecs.BOM_UTF16_LE + random.Random(2).randbytes(4000),
    ],
    ids=["png", "pdf", "tiny", "zeros", "gzip", "numbers", "no-nul", "false-mark"],
)
def test_binary_files_are_refused(data):
    with pytest.raises(NotTextError) as refusal:
        decode(data)
    assert refusal.value.reason == str(refusal.value) == "binary"


def test_an_lfs_pointer_is_not_mistaken_for_its_file():
    with pytest.raises(NotTextError, match="Git LFS pointer"):
        decode(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n")


def test_any_accepted_bytes_keep_their_lines_and_encode_as_utf8():
    chance = random.Random(0)
    starts = [b"", codecs.BOM_UTF8, b"# coding: shift_jis\n", b"# coding: utf-7\n"]
    parts = [b"\n", b"\r\n", b"\r", b"word ", b"\x85", b"\x81", b"\xed\xa0\x80", b"+2AA-", b"+AAo-"]
    for _ in range(2000):
        data = chance.choice(starts) + b"".join(chance.choices(parts, k=chance.randrange(12)))
        assert decode(data).encode().count(b"\n") == data.count(b"\n")
