"""What a failing disk does to a file. Each changes it in place."""

import pyarrow.parquet as pq


def flip(path, at=None, bits=1):
    """By default, the lowest bit of the byte in the middle."""
    path.chmod(0o600)
    at = path.stat().st_size // 2 if at is None else at
    with path.open("r+b") as file:
        file.seek(at)
        [byte] = file.read(1)
        file.seek(at)
        file.write(bytes([byte ^ bits]))


def truncate(path):
    path.chmod(0o600)
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 2)


def flip_text(path, text):
    """Where the file holds `text` as it is, so that what is left still decodes."""
    flip(path, path.read_bytes().index(text.encode()) + len(text) - 1)


def flip_in_page(path, random):
    """Somewhere in the second half of a Parquet column, which is past its page's header."""
    group = pq.read_metadata(path).row_group(0)
    column = group.column(random.randrange(group.num_columns))
    start, size = (
        column.dictionary_page_offset or column.data_page_offset,
        column.total_compressed_size,
    )
    flip(path, start + random.randrange(size // 2, size), 1 << random.randrange(8))
