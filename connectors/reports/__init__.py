"""Reads the files that test runs leave behind, telling each format by its content."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable
from hashlib import sha1

from msgspec.structs import replace

from connectors.reports import coverage_py, line_profiles
from connectors.reports.errors import UnreadableError
from connectors.reports.junit import read_junit
from warehouse.builds.records import Format, Measured, Report

__all__ = ["MOST_REPORT_BYTES", "looks_like_report", "read_report", "unreadable"]

MOST_REPORT_BYTES = 256_000_000
_OPENING_BYTES = 16_384

_REPORT_NAME = re.compile(
    r"\.(xml|lcov|info|coverage|coverprofile|cov)$|(^|/)\.coverage([.-][^/]*)?$"
    r"|(^|/)(c|[^/]*(cov|profile)[^/]*)\.(out|txt|db|sqlite3?|dat|json)$|(^|/)coverage$"
)
_PROMISING_NAME = re.compile(
    r"(junit|(^|/)test-|(test|unit)[-_]?(results?|reports?))[^/]*\.xml$"
    r"|(^|/)(\.coverage|lcov\.info)$"
)
_OPENINGS: dict[Format, str] = {
    "junit": r"(?s)(?>\s|<\?.*?\?>|<!--.*?-->)*+<(!DOCTYPE\s+)?(\w+:)?testsuites?\b",
    "coverage.py": r'(?s)\s*\{\s*("meta"\s*:\s*\{[^}]*"show_contexts"'
    r'|"(files|totals)"\s*:\s*\{.*"(contexts|excluded_lines)")',  # As `jq -S` leaves it.
    "lcov": r"(\s|#.*\n)*+(TN|SF):",
    "go": r"\s*mode: (set|count|atomic)\b",
}
_COVERAGE_READERS: dict[Format, Callable[[str], Measured]] = {
    "coverage.py": coverage_py.read_json,
    "lcov": line_profiles.read_lcov,
    "go": line_profiles.read_go_profile,
}


def looks_like_report(name: str) -> bool:
    """Whether an artifact is worth fetching. Only its content can say that it is a report."""
    return bool(_REPORT_NAME.search(_plain(name)))


def read_report(
    name: str, content: bytes, *, job: str | None = None, attempt: int = 1
) -> Report | None:
    """None if it is no report. One that cannot be read has a `problem`, and must be stored too.

    Never raises for what `content` holds. It may be gzipped.
    """
    digest = sha1(content).hexdigest()
    report = Report(name=name, format="unknown", digest=digest, job=job, attempt=attempt)
    try:
        content = _unpacked(content)
        if content.startswith(coverage_py.SQLITE_HEADER):
            report = replace(report, format="coverage.py")
            measured = coverage_py.read_database(content)
            return replace(report, coverage=measured) if measured else None
        opening = _decoded(content[:_OPENING_BYTES])
        found = next((each for each, start in _OPENINGS.items() if re.match(start, opening)), None)
        if not found:
            is_other_xml = re.search(r"<[A-Za-z][\w:-]*[\s>/]", opening) and "<html" not in opening
            if is_other_xml or not _PROMISING_NAME.search(_plain(name)):
                return None
            raise UnreadableError("it is not a report" if content.strip() else "it is empty")
        report = replace(report, format=found)
        if found == "junit":
            return replace(report, results=read_junit(_decoded(content)))
        return replace(report, coverage=_COVERAGE_READERS[found](_decoded(content)))
    except UnreadableError as error:
        return replace(report, problem=str(error))


def unreadable(name: str, why: str, *, job: str | None = None, attempt: int = 1) -> Report:
    """For a report that could not be fetched, as in "it has expired"."""
    return Report(name=name, format="unknown", job=job, attempt=attempt, problem=why)


def _plain(name: str) -> str:
    return name.replace("\\", "/").lower().removesuffix(".gz")


def _unpacked(content: bytes) -> bytes:
    if content.startswith(b"\x1f\x8b"):
        try:
            with gzip.GzipFile(fileobj=io.BytesIO(content)) as packed:
                content = packed.read(MOST_REPORT_BYTES + 1)
        except (zlib.error, gzip.BadGzipFile):
            raise UnreadableError("its gzip data is damaged") from None
        except EOFError:
            raise UnreadableError("its gzip data is cut short") from None
    if len(content) > MOST_REPORT_BYTES:
        raise UnreadableError(f"it is over {MOST_REPORT_BYTES // 1_000_000} MB")
    return content


def _decoded(content: bytes) -> str:
    """The bytes decide, since a file that is saved again keeps its old XML declaration."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    if 0 in content[:2]:
        return content.decode("utf-16-le" if content[0] else "utf-16-be", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        lenient = content.decode("utf-8-sig", "replace")  # Tests print all kinds of bytes.
    if re.search(r"[^\x00-\x7f\ufffd]", lenient) or content.startswith(codecs.BOM_UTF8):
        return lenient
    declared = re.match(r"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""", lenient)
    try:
        return content.decode(declared[1] if declared else "cp1252", "replace")
    except (LookupError, UnicodeError):
        return lenient
