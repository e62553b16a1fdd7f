"""What each detector found in a repository, kept with the inputs that it was found from."""

import shutil
import zlib
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

import msgspec

from warehouse.disk import write_atomically
from warehouse.errors import DamagedError
from warehouse.integrity import sealed, unbroken
from warehouse.workspace import Workspace

T = TypeVar("T")

# Raise this when the same input would now give other findings.
DETECTORS_VERSION = 1

DEAD_CODE = "dead-code"
DUPLICATE = "duplicate"
STALE_DOCUMENT = "stale-document"
TEAM_RULE = "team-rule"
STANDING_RULES = (DEAD_CODE, DUPLICATE, STALE_DOCUMENT, TEAM_RULE)


class Outcome(msgspec.Struct, frozen=True):
    inputs: dict[str, str]  # Versions of the data, settings and code.
    error: str | None = None
    notes: tuple[str, ...] = ()
    count: int = 0


class ResultStore:
    """A file's lines are its outcome, the items and their checksum. All can be computed again."""

    def __init__(self, workspace: Workspace, repo: str) -> None:
        self._workspace, self._repo = workspace, repo
        self._folder = workspace.home / "findings" / repo

    def lock(self) -> AbstractContextManager[None]:
        return self._workspace.lock(f"findings-{self._repo}")

    def outcome(self, name: str) -> Outcome | None:
        with (
            suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError),
            (self._folder / f"{name}.jsonl").open("rb") as file,
        ):
            return msgspec.json.decode(unbroken(file.readline().rstrip()), type=Outcome)
        return None

    def items(self, name: str, kind: type[T]) -> list[T]:
        path = self._folder / f"{name}.jsonl"
        try:
            body, _, checksum = path.read_bytes().partition(b"\n")[2].partition(b"\n")
            if checksum and checksum != _checksum(body):  # Older files have none.
                raise msgspec.DecodeError
            return msgspec.json.decode(body, type=list[kind])  # type: ignore[valid-type]
        except FileNotFoundError:
            return []
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise DamagedError(f"{path} is damaged: run `lorehouse doctor --repair`") from None

    def save(self, name: str, outcome: Outcome, items: object) -> None:
        body = msgspec.json.encode(items)
        content = b"\n".join([sealed(outcome), body, _checksum(body)])
        write_atomically(self._folder / f"{name}.jsonl", content)

    def verify(self) -> None:
        for path in self._folder.glob("*.jsonl"):
            self.items(path.stem, msgspec.Raw)

    def delete(self) -> None:
        with self.lock(), suppress(FileNotFoundError):
            shutil.rmtree(self._folder)


def _checksum(body: bytes) -> bytes:
    return b"%d" % zlib.crc32(body)


def errors_of(outcomes: Mapping[str, Outcome]) -> str:
    return "; ".join(f"{rule}: {each.error}" for rule, each in outcomes.items() if each.error)


def repos_with_results(workspace: Workspace) -> set[str]:
    return {path.name for path in (workspace.home / "findings").glob("*/")}
