"""Fetches a build's artifacts and logs, whichever service keeps them."""

import io
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from msgspec.structs import replace

from connectors.http.client import Client, Reply
from connectors.http.errors import RefusedError, TooLargeError
from connectors.reports import looks_like_report, read_report, unreadable
from warehouse.builds.records import Job, Report
from warehouse.settings.ci import CiSettings

LOG_BYTES = 128 << 10  # More than is stored, since times and colours fill much of a log.

_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks others at one go.


@dataclass(frozen=True, slots=True)
class Artifact:
    name: str
    path: str  # Of its download, in the API.
    size: int
    is_expired: bool
    job: str | None = None
    attempt: int = 1


def is_wanted(settings: CiSettings, name: str, by_default: Callable[[str], bool]) -> bool:
    if not settings.artifacts:
        return by_default(name)
    path = name.replace("\\", "/")
    return any(
        fnmatchcase(each, glob)
        for glob in settings.artifacts
        for each in (path, f"/{path}", path.rpartition("/")[2])
    )


def reports_in(client: Client, settings: CiSettings, artifact: Artifact) -> list[Report]:
    """What cannot be had comes back as a report with a problem, so that it is not just absent."""
    most = settings.artifact_megabytes * 1_000_000
    problem = f"it is over {settings.artifact_megabytes} MB (see `artifact_megabytes`)"
    try:
        if artifact.is_expired:
            problem = "it has expired or was deleted"
        elif artifact.size <= most:
            found = (
                read_report(name, content, job=artifact.job, attempt=artifact.attempt)
                for name, content in _files(artifact, client.download(artifact.path, most), most)
            )
            return [each for each in found if each]
    except TooLargeError:
        pass
    except RefusedError as error:
        if not error.is_gone:
            raise
        problem = f"its download was refused with HTTP {error.status}"
    except zipfile.BadZipFile as error:
        problem = f"its zip file cannot be read ({error})"
    return [unreadable(artifact.name, problem, job=artifact.job, attempt=artifact.attempt)]


def with_logs(
    jobs: Sequence[Job],
    settings: CiSettings,
    skipped: Collection[str],
    tail: Callable[[Job], Reply],
) -> tuple[Job, ...]:
    """Adds the log tails of failed jobs, first of those that failed the build."""
    failed = [each for each in jobs if each.state == "failed"]
    failed.sort(key=lambda each: (each.retried, each.soft_failed))
    chosen = {each.id for each in failed[: settings.logs_per_build] if each.id not in skipped}
    return tuple(replace(x, log_tail=_log(x, tail)) if x.id in chosen else x for x in jobs)


def _log(job: Job, tail: Callable[[Job], Reply]) -> str | None:
    try:
        reply = tail(job)
    except RefusedError as error:
        if error.status == 416:  # An empty log has no last bytes.
            return ""
        if error.is_gone:
            return None
        raise
    text = reply.body.decode("utf-8-sig", "replace")
    # A cut falls inside a line, and perhaps inside a character or a secret.
    return text.partition("\n")[2] or text.lstrip("\ufffd") if reply.is_cut else text


def _files(artifact: Artifact, content: bytes, most: int) -> Iterator[tuple[str, bytes]]:
    """Members are read in memory, so their paths are only names."""
    if not content.startswith(b"PK"):
        yield artifact.name, content
        return
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [each for each in archive.infolist() if looks_like_report(each.filename)]
            if sum(each.file_size for each in members) > most:
                raise TooLargeError
            for member in members:
                if member.compress_type not in _BOUNDED_METHODS:
                    raise zipfile.BadZipFile("it is packed in an unusual way")
                with archive.open(member) as file:  # No more is unpacked than it declares.
                    yield f"{artifact.name}/{member.filename}", file.read(member.file_size + 1)
    except (zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise zipfile.BadZipFile(type(error).__name__) from None
