"""What the index holds: one document for each chunk, for each file and for each source.

File and source documents say what has been indexed, so they commit together with the chunks.
"""

from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

from tantivy import Document, Index, Occur, Query, Schema, SchemaBuilder

from warehouse.search import words
from warehouse.search.chunks import NAME_SEPARATOR, SECTION, Chunk

INDEX_VERSION = 3  # Raise it with any change to this module or to words.

ENTRIES = ("chunk", "file", "source")
_ANALYZER = "words"


class File(NamedTuple):
    source: str
    path: str
    blob: str
    role: str

    @property
    def key(self) -> int:
        """Changes whenever the file must be indexed again."""
        digest = blake2b("\0".join(self).encode(), digest_size=8).digest()
        return int.from_bytes(digest) >> 1


class Stamp(NamedTuple):
    """The state of a source that the index holds."""

    version: str
    code: str  # What made text and chunks of its blobs. Other code may make other text.
    erasure: str = ""  # Changes when deleted text must leave the disk.


class FileContent(NamedTuple):
    file: File
    text: str
    chunks: Sequence[Chunk]


def _schema() -> Schema:
    builder = SchemaBuilder()
    for label in ("entry", "source", "role", "symbol"):
        builder.add_text_field(label, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("body", tokenizer_name=_ANALYZER)
    builder.add_text_field("name", tokenizer_name=_ANALYZER)
    builder.add_text_field("path", tokenizer_name=_ANALYZER)
    builder.add_integer_field("file", indexed=True, fast=True)
    builder.add_integer_field("start_line", indexed=True, fast=True)
    builder.add_bytes_field("record", stored=True)
    # A copy of the chunk's lines, since starting DuckDB for them would double the time to answer.
    builder.add_bytes_field("text", stored=True)
    return builder.build()


SCHEMA = _schema()


def with_analyzer(index: Index) -> Index:
    index.register_tokenizer(_ANALYZER, words.analyzer())
    return index


def all_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def any_of(*queries: Query) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def having(field: str, value: str | int) -> Query:
    """A filter: it adds nothing to a score."""
    return Query.const_score_query(Query.term_query(SCHEMA, field, value, "basic"), 0)


def having_any(field: str, values: Sequence[str]) -> Query:
    return any_of(*(having(field, value) for value in values))


def entries(entry: str, source: str) -> Query:
    return all_of(having("entry", entry), having("source", source))


def among_files(keys: Sequence[int]) -> Query:
    return Query.const_score_query(Query.term_set_query(SCHEMA, "file", keys), 0)


def source_document(source: str, stamp: Stamp) -> Document:
    return _document("source", source, record=(source, *stamp))


def file_documents(
    contents: Sequence[FileContent], all_spaced: Callable[[Sequence[str]], list[str]]
) -> Iterator[Document]:
    bodies = all_spaced([content.text for content in contents])
    names = iter(all_spaced([chunk.name for content in contents for chunk in content.chunks]))
    for (file, text, chunks), body in zip(contents, bodies, strict=True):
        key, path = file.key, words.spaced(file.path)
        lines, spaced_lines = text.split("\n"), body.split("\n")
        listing = _document("file", file.source, record=(*file, len(chunks)))
        listing.add_integer("file", key)
        yield listing
        for chunk in chunks:
            span = slice(chunk.start_line - 1, chunk.end_line)
            document = _document("chunk", file.source, record=(*chunk, file.source))
            document.add_integer("file", key)
            document.add_integer("start_line", chunk.start_line)
            document.add_text("role", file.role)
            document.add_text("path", path)
            document.add_text("name", next(names))
            document.add_text("body", "\n".join(spaced_lines[span]))
            document.add_bytes("text", "\n".join(lines[span]).encode())
            for symbol in _symbols_defined(chunk):
                document.add_text("symbol", symbol)
            yield document


def record_of(document: Document) -> list[str]:
    record: bytes = document["record"][0]
    return record.decode().split("\0")


def source_of(document: Document) -> str:
    """For a deleted document, which no query can find."""
    record = record_of(document)
    return record[-1] if document.get_first("text") is not None else record[0]


def _document(entry: str, source: str, record: Sequence[str | int]) -> Document:
    document = Document()
    document.add_text("entry", entry)
    document.add_text("source", source)
    document.add_bytes("record", "\0".join(map(str, record)).encode())
    return document


def _symbols_defined(chunk: Chunk) -> list[str]:
    if chunk.kind == SECTION or not chunk.name:
        return []
    names = chunk.name.split(NAME_SEPARATOR)
    return [words.symbol_key(name.replace("::", ".").rpartition(".")[2]) for name in names]
