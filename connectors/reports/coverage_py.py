"""coverage.py's data file, of lines or branches, and its JSON report."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from connectors.reports.errors import UnreadableError
from connectors.reports.grouping import MOST_LINES, ContextsByLine, grouped
from warehouse.builds.records import Measured

SQLITE_HEADER = b"SQLite format 3\0"


class _JsonFile(msgspec.Struct):
    executed_lines: list[int]
    contexts: dict[int, list[str]] = {}

    def by_line(self) -> ContextsByLine:
        return {line: [""] for line in self.executed_lines} | self.contexts


class _JsonReport(msgspec.Struct):
    files: dict[str, _JsonFile]


def read_database(content: bytes) -> Measured | None:
    """None for a database of some other program."""
    from coverage import CoverageData, CoverageException  # Slow to import.

    with TemporaryDirectory() as folder:
        file = Path(folder, "coverage")
        file.write_bytes(content)
        data = CoverageData(str(file))
        try:
            if not _is_coverage(file):
                return None
            data.read()
            _require_real_lines(file)
            paths = sorted(data.measured_files())
            measured = grouped((path, data.contexts_by_lineno(path)) for path in paths)
            return msgspec.convert(msgspec.to_builtins(measured), Measured)  # SQLite is untyped.
        except (CoverageException, sqlite3.Error, TypeError, ValueError) as error:
            cause = str(error).replace(f" {str(file)!r}", "")
            raise UnreadableError(f"its coverage data cannot be read ({cause})") from None
        finally:
            data.close()


def read_json(text: str) -> Measured:
    try:
        report = msgspec.json.decode(text, type=_JsonReport)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableError(f"its JSON is not as coverage.py writes it ({error})") from None
    return grouped((path, file.by_line()) for path, file in report.files.items())


def _is_coverage(file: Path) -> bool:
    with closing(sqlite3.connect(file)) as database:
        kinds = dict(database.execute("select name, type from sqlite_master"))
        pages, page_size = database.execute(
            "select * from pragma_page_count, pragma_page_size"
        ).fetchone()
    if "coverage_schema" not in kinds:
        return False
    if not set(kinds.values()) <= {"table", "index"}:  # A view could run for ever.
        raise UnreadableError("it holds views or triggers, which coverage.py never writes")
    if file.stat().st_size < pages * page_size:  # SQLite reads the rest of a page as zeros.
        raise UnreadableError("it is cut short")
    return True


def _require_real_lines(file: Path) -> None:
    """A bit stands for a line, and each line is about to take a thousand times that."""
    with closing(sqlite3.connect(file)) as database:
        query = "select max(length(cast(numbits as blob))) from line_bits"
        (longest,) = database.execute(query).fetchone()
    if 8 * (longest or 0) > MOST_LINES:
        raise UnreadableError(f"it measured a file of over {MOST_LINES:,} lines")
