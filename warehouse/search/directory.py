"""The index on disk: opening it, noticing damage and throwing it away."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from tantivy import Index, Searcher

from warehouse.formats import require_layout
from warehouse.integrity import checksum_of, read_lately
from warehouse.search.layout import ENTRIES, INDEX_VERSION, SCHEMA, with_analyzer

_SEGMENT_PARTS = ("idx", "pos", "term", "store", "fast", "fieldnorm")
# tantivy reports with ValueError. The others come of the nonsense that bad bytes can decode to.
_SYMPTOMS = (ValueError, OSError, LookupError, TypeError, ArithmeticError)


class IndexFailure(Exception):
    """tantivy could not do what it was asked; `IndexDirectory.problem` may know why."""


@contextmanager
def tantivy_failures() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic arrives as a class that cannot be imported.
        if isinstance(error, _SYMPTOMS) or type(error).__name__ == "PanicException":
            raise IndexFailure(str(error).partition("\n")[0]) from error
        raise


class IndexDirectory:
    def __init__(self, search_dir: Path) -> None:
        self._search_dir = search_dir
        self._path = search_dir / f"v{INDEX_VERSION}"
        self._meta = self._path / "meta.json"
        self._damage_mark = self._path / "damaged"

    def exists(self) -> bool:
        """Raises NewerFormatError if a later release's index has taken its place."""
        if self._meta.exists():
            return True
        require_layout(self._search_dir, INDEX_VERSION)
        return False

    def open(self) -> Index:
        return _open(self._path)

    def searcher(self) -> Searcher:
        """The latest commit. Its files are mapped, so they outlive a writer's collection."""
        try:
            meta = self._meta.read_bytes()
            files = [self._path / name for name in _files_named_by(meta)]
            times = tuple(file.stat().st_mtime_ns for file in files)
            # tantivy writes checksums, but would search bad bytes without a look at them.
            if any(read_lately(file, _mismatch) for file in files):
                raise IndexFailure("a file fails its checksum")
        except _SYMPTOMS:
            return self.open().searcher()  # A writer moved on, or tantivy will say what is wrong.
        return _searcher(self._path, meta, times)

    def segment_sizes(self) -> list[int]:
        """Deleted documents included, and in the order in which a searcher numbers them."""
        return [each["max_doc"] for each in json.loads(self._meta.read_bytes())["segments"]]

    def create(self) -> None:
        self.discard()
        self._path.mkdir(parents=True, exist_ok=True)  # A reader's lock file may have kept it.
        Index(SCHEMA, str(self._path))

    def discard(self) -> None:
        """Remove the index of this and every earlier layout version."""
        require_layout(self._search_dir, INDEX_VERSION)
        self._meta.unlink(missing_ok=True)  # First, so that what a crash leaves is no index.
        shutil.rmtree(self._search_dir, ignore_errors=True)

    def is_marked_damaged(self) -> bool:
        return self._damage_mark.exists()

    def problem(self, *, afresh: bool = True) -> str | None:
        """Read every byte, or else those of the files that this process has not checked lately.

        Damage is marked, so that a sync with no other work still rebuilds.
        """
        while True:
            meta = self._read_meta()
            problem = None if meta is None else self._problem_in(meta, afresh)
            if not problem:
                return None
            if meta == self._read_meta():  # Otherwise a writer moved on while we looked.
                with suppress(OSError):
                    self._damage_mark.touch()
                return f"the search index is damaged ({problem}): run `lorehouse sync`"

    def _read_meta(self) -> bytes | None:
        try:
            return self._meta.read_bytes()
        except FileNotFoundError:
            return None

    def _problem_in(self, meta: bytes, afresh: bool) -> str | None:
        try:
            for name in _files_named_by(meta):
                file = self._path / name
                if _mismatch(file) if afresh else read_lately(file, _mismatch):
                    return f"{name} fails its checksum"
            with tantivy_failures():
                _checked_searcher(self._path, meta)
        except FileNotFoundError as error:
            return f"{Path(error.filename).name} is missing"
        except (ValueError, LookupError, TypeError):
            return "meta.json cannot be read"
        except IndexFailure as failure:
            return str(failure)
        return None


def _open(path: Path) -> Index:
    index = with_analyzer(Index.open(str(path)))
    index.config_reader("manual")
    return index


@lru_cache(maxsize=1)
def _searcher(path: Path, meta: bytes, times: object) -> Searcher:
    """Shared by all threads, until the commit changes."""
    return _checked_searcher(path, meta)


def _checked_searcher(path: Path, meta: bytes) -> Searcher:
    """meta.json has no checksum, so what it states is compared with the files that have one."""
    index = _open(path)
    if index.schema != SCHEMA:
        raise IndexFailure("it has other fields than expected")
    searcher = index.searcher()
    stated = sum(each["max_doc"] for each in json.loads(meta)["segments"])
    held = sum(searcher.doc_freq("entry", entry) for entry in ENTRIES)  # Deleted ones too.
    if stated != held and (path / "meta.json").read_bytes() == meta:
        raise IndexFailure("meta.json miscounts its documents")
    return searcher


def _files_named_by(meta: bytes) -> Iterator[str]:
    for segment in json.loads(meta)["segments"]:
        stem = segment["segment_id"].replace("-", "")
        yield from (f"{stem}.{part}" for part in _SEGMENT_PARTS)
        if deletes := segment["deletes"]:
            yield f"{stem}.{deletes['opstamp']}.del"


def _mismatch(path: Path | str) -> int:
    """The bits in which a file's checksum is not the one that it states.

    tantivy ends a file with JSON holding a CRC, that JSON's length, and four magic bytes.
    """
    with Path(path).open("rb") as file:
        try:
            footer_end = file.seek(-8, 2)
            footer_length = int.from_bytes(file.read(4), "little")
            body_length = file.seek(footer_end - footer_length)
            expected = int(json.loads(file.read(footer_length))["crc"])
        except (OSError, ValueError, LookupError, TypeError):
            return -1
    return checksum_of(path, body_length) ^ expected
