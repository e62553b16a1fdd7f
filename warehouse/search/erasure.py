"""Takes a source's deleted text out of the index's files.

tantivy only marks a document as deleted, and its text stays until some later merge. But it drops
a segment that has no live document. So the live files of the segments at fault are added again,
from the index's own copy of them: the store may already be ahead for other sources.
"""

from collections.abc import Iterator, Sequence

from tantivy import DocAddress, IndexWriter, Query, Searcher

from warehouse.batching import batched
from warehouse.search.chunks import Chunk
from warehouse.search.layout import (
    File,
    FileContent,
    all_of,
    among_files,
    file_documents,
    having,
    record_of,
    source_document,
    source_of,
)
from warehouse.search.reader import addresses, file_keys, keys_at, listed_files, stamps
from warehouse.search.words import all_spaced_by_arrow

_BATCH_FILES = 200


def files_beside_remains(
    searcher: Searcher, segment_sizes: Sequence[int], source: str
) -> list[int] | None:
    """The live files that share a segment with the source's dead ones; None if none are dead."""
    live: list[dict[int, DocAddress]] = [{} for _ in segment_sizes]
    for at in addresses(searcher, Query.all_query()):
        live[at.segment_ord][at.doc] = at
    held = file_keys(searcher, source)
    at_fault = []
    for segment, size in enumerate(segment_sizes):
        dead = [DocAddress(segment, doc) for doc in range(size) if doc not in live[segment]]
        one_of_each_file = dict(zip(keys_at(searcher, dead), dead, strict=True))
        if any(
            key is not None and key not in held and source_of(searcher.doc(at)) == source
            for key, at in one_of_each_file.items()
        ):
            at_fault.append(segment)
    beside = keys_at(searcher, [at for segment in at_fault for at in live[segment].values()])
    return sorted({key for key in beside if key is not None}) if at_fault else None


def add_again(writer: IndexWriter, searcher: Searcher, keys: Sequence[int]) -> None:
    """With every source's stamp, since any may be the last live document of a segment."""
    writer.delete_documents_by_query(among_files(keys))
    writer.delete_documents_by_query(having("entry", "source"))
    for batch in batched(keys, _BATCH_FILES):
        files = listed_files(searcher, batch)
        contents = [_content(searcher, file) for file, _ in files]
        for document in file_documents(contents, all_spaced_by_arrow):
            writer.add_document(document)
    for source, stamp in stamps(searcher).items():
        writer.add_document(source_document(source, stamp))


def _content(searcher: Searcher, file: File) -> FileContent:
    """Only blank lines lie between chunks."""
    pieces = sorted(_chunks(searcher, file))
    lines = [""] * max((chunk.end_line for chunk, _ in pieces), default=0)
    for chunk, text in pieces:
        lines[chunk.start_line - 1 : chunk.end_line] = text.split("\n")
    return FileContent(file, "\n".join(lines), [chunk for chunk, _ in pieces])


def _chunks(searcher: Searcher, file: File) -> Iterator[tuple[Chunk, str]]:
    for at in addresses(searcher, all_of(having("file", file.key), having("entry", "chunk"))):
        document = searcher.doc(at)
        first, last, kind, name, *_ = record_of(document)
        yield Chunk(int(first), int(last), kind, name), document["text"][0].decode()
