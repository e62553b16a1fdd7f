"""Run git so that it never prompts, hangs, writes to a checkout or runs a repository's code."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from connectors.git.urls import without_credentials
from warehouse.errors import LorehouseError
from warehouse.scrubbing import scrub
from warehouse.text.redaction import MARK
from warehouse.text.wording import printable

TOKEN_VARIABLE = "LOREHOUSE_GIT_TOKEN"

_LOCAL_TIMEOUT_SECONDS = 300
# Git sets many variables for its hooks, all about some other repository. These are the user's own.
_KEPT_VARIABLES = (
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT"),
    *("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_"),
    *("GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM"),
)
_VARIABLES = {
    "LC_ALL": "C",  # We read git's messages.
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    # Reading a partial clone would otherwise download into it.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "safe.bareRepository=all",  # Mirrors are bare, and hooks are off.
)
# Runs a command, and kills it with all its children once standard input closes. We hold the other
# end, so that happens even if we are killed outright.
_TETHER = """
exec 3<&0 </dev/null
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
"$@" 3<&-
status=$?
{ kill -KILL $! && wait $!; } 2>/dev/null
exit $status
"""


class GitError(LorehouseError):
    """Git failed. The message is one line, and holds no secret."""


class NotARepositoryError(GitError):
    """There is no repository at the path."""


class Outcome(NamedTuple):
    status: int
    output: bytes
    complaint: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).removesuffix("\n")


def run(
    words: Sequence[str],
    *,
    variables: Mapping[str, str] | None = None,
    timeout: float = _LOCAL_TIMEOUT_SECONDS,
    tethered: bool = False,
) -> Outcome:
    """Run git to its end. A tethered git cannot outlive this process."""
    environment = _environment(variables)
    command = ["/bin/sh", "-c", _TETHER, "sh", *_command(words)] if tethered else _command(words)
    with (
        _tether() as tether,
        tempfile.TemporaryFile() as errors,
        _started(command, environment, tether if tethered else subprocess.DEVNULL, errors) as git,
    ):
        try:
            output, _ = git.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            return Outcome(-signal.SIGKILL, b"", f"git did not finish within {timeout:g} seconds")
        complaint = _read(errors)
    if token := environment.get(TOKEN_VARIABLE):
        complaint = complaint.replace(token, MARK)
    return Outcome(git.returncode, output, complaint)


@contextmanager
def stream(
    words: Sequence[str], requests: bytes, *, variables: Mapping[str, str] | None = None
) -> Iterator[IO[bytes]]:
    """Give git all its input, and read its output piece by piece."""
    # Input comes from a file: with a pipe each way, both sides could wait for ever.
    with tempfile.TemporaryFile() as file:
        file.write(requests)
        file.seek(0)
        with _started(_command(words), _environment(variables), file, subprocess.DEVNULL) as git:
            assert git.stdout is not None
            yield git.stdout


def failure(action: str, outcome: Outcome) -> GitError:
    """Say in one line why git could not do `action`, such as "read /some/path"."""
    reason = _reason(outcome.complaint) or f"git exited with status {outcome.status}"
    message = one_line(f"Cannot {action}: {reason}")
    is_absent = reason.startswith(("not a git repository", "cannot change to", "invalid gitfile"))
    return NotARepositoryError(message) if is_absent else GitError(message)


def one_line(message: str) -> str:
    """Make a message safe to show and store, though a server or a user wrote part of it."""
    message = scrub(without_credentials(message))
    return " ".join(printable(message).split())[:600]


def _reason(complaint: str) -> str:
    if "dubious ownership" in complaint or "unsafe repository" in complaint:
        return (
            "another user owns the repository (dubious ownership); if you trust it, "
            "run `git config --global --add safe.directory` with its path"
        )
    if "from promisor remote" in complaint:
        return "it is a partial clone that lacks some of the files; add it by its URL instead"
    if "terminal prompts disabled" in complaint:
        return "it is private or does not exist, and git has no credentials for it"
    # The first complaint names the cause. Later ones are consequences and advice.
    asides = ("warning:", "hint:", "remote:", "@")
    lines = [line.strip() for line in complaint.splitlines() if line.strip()]
    cause = next((line for line in lines if not line.lower().startswith(asides)), "")
    return cause.removeprefix("fatal: ").removeprefix("error: ")


def _command(words: Sequence[str]) -> list[str]:
    git = shutil.which("git")
    if git is None:
        raise GitError("Cannot find git: install it, or add it to PATH")
    return [git, *(word for setting in _SETTINGS for word in ("-c", setting)), *words]


def _environment(variables: Mapping[str, str] | None) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    return {**inherited, **_VARIABLES, **(variables or {})}


@contextmanager
def _tether() -> Iterator[int]:
    theirs, ours = os.pipe()
    try:
        yield theirs
    finally:
        os.close(theirs)
        os.close(ours)


@contextmanager
def _started(
    command: list[str],
    environment: dict[str, str],
    stdin: IO[bytes] | int,
    stderr: IO[bytes] | int,
) -> Iterator[subprocess.Popen[bytes]]:
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,  # With no terminal, not even ssh can ask a question.
        )
    except (OSError, ValueError) as error:
        raise GitError(one_line(f"Cannot run git: {error}")) from None
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
