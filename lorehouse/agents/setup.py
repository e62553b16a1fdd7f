"""The `setup-agent` operation: works out every change first, and only then writes any."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from lorehouse.agents.clients import Client
from lorehouse.agents.config_files import ConfigFile
from warehouse.context.own_block import BEGIN, END
from warehouse.disk import write_atomically
from warehouse.errors import InputError
from warehouse.settings.oauth import is_private_channel

_BLOCK = f"""\
{BEGIN}
## lorehouse

The `lorehouse` MCP server knows this repository's code, documents and errors, and what the team
has learned about them.

- Start a task with `context`. Before you edit, `recall` the paths and symbols that you will touch.
- A stale fact was about code that has since changed, and a suggested one has not been reviewed.
  Check either before you rely on it.
- Use `graph` for callers and impact, and `select_tests` for the tests to run.
- When you are corrected, or find what the code does not say, `remember` it with its evidence.
- Only a person keeps or rejects a fact. Do not do it for them from the shell.
{END}
"""
_MARK = re.compile(rf"(?<![^\r\n])({BEGIN}|{END})[ \t]*(?:\r\n?|\n|\Z)")
_IMPORT = "@AGENTS.md"
_BOM = "\ufeff"
# What ties an entry to one transport, in any client.
_LOCAL_KEYS = ("command", "args", "cwd", "env", "env_vars", "envFile")
_REMOTE_KEYS = ("headers", "http_headers", "env_http_headers", "bearer_token_env_var", "oauth")
_ADDRESS_KEYS = ("type", "url", "httpUrl")

_Settings = Mapping[tuple[str, ...], object]


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    action: Literal["create", "update", "keep"]
    ours: str  # Only our part: the rest of the file may hold someone's secret.


@dataclass(frozen=True, slots=True)
class Setup:
    root: Path
    files: list[FileChange]
    applied: bool
    notes: list[str]


def set_up_agent(
    root: Path,
    client: Client,
    *,
    url: str | None = None,
    token_env: str | None = None,
    apply: bool = False,
) -> Setup:
    """With `url`, the client calls `serve`. Without, it starts `lorehouse mcp` itself."""
    if token_env is not None and url is None:
        raise InputError("--token-env goes with --url: a local server needs no token")
    notes: list[str] = []
    entry = _local(client, notes) if url is None else _remote(client, url, token_env, notes)
    edits = {
        client.file: _configured(client, _read(root, client.file), entry),
        "AGENTS.md": (_with_block(_read(root, "AGENTS.md")), _BLOCK),
    }
    own = client.own_instructions
    if own and not client.instructions_key and _target(root, own) != _target(root, "AGENTS.md"):
        edits[own] = (_with_import(_read(root, own)), _IMPORT)
    files = []
    for name, (text, ours) in edits.items():
        if text == _read(root, name):
            files.append(FileChange(name, "keep", ours))
            continue
        files.append(FileChange(name, "update" if (root / name).exists() else "create", ours))
        if apply:
            _write(_target(root, name), text)
    return Setup(root, files, apply, notes)


def _local(client: Client, notes: list[str]) -> _Settings:
    command = "lorehouse"
    if not shutil.which(command):
        command = str(Path(sys.executable).with_name(command))
        notes.append("lorehouse is not on the PATH, so the command works only on this machine")
    if os.environ.get("LOREHOUSE_HOME"):
        notes.append("LOREHOUSE_HOME is set here: the agent must be started with it too")
    arguments = ["mcp", *(["--folder", client.folder] if client.folder else [])]
    entry = {"command": command, "args": arguments, **client.local}
    return {(key,): value for key, value in entry.items()}


def _remote(client: Client, url: str, token_env: str | None, notes: list[str]) -> _Settings:
    # Neither message repeats what was given, in case that is the secret.
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w.~%/-]*)?", url, re.ASCII) or "lore_" in url:
        raise InputError("--url must be http(s), with no password, token or query")
    if token_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", token_env):
        raise InputError("--token-env takes the name of a variable, in capitals, and not the token")
    try:
        url = url.rstrip("/") + "/mcp" * (not urlsplit(url).path.strip("/"))
    except ValueError:
        raise InputError("--url has no valid host") from None
    if not is_private_channel(url):
        notes.append("this URL is not https, so tokens and code cross the network in the clear")
    entry: dict[tuple[str, ...], object] = {
        (key,): value for key, value in {**client.remote, client.url_key: url}.items()
    }
    if token_env:
        entry[client.token_key] = client.token.replace("NAME", token_env)
    return entry


def _configured(client: Client, text: str, entry: _Settings) -> tuple[str, str]:
    """The whole file, and our part of it."""
    config, ours = ConfigFile(client.file, text), ConfigFile(client.file, "")
    server = (client.servers, "lorehouse")
    unfit = _REMOTE_KEYS if ("command",) in entry else _LOCAL_KEYS
    for path, value in entry.items():
        ours.set((*server, *path), value)
        if path == ("env_vars",):
            value = _joined(config.get((*server, *path)), value)
        config.set((*server, *path), value)
    for key in (*unfit, *_ADDRESS_KEYS):
        if (key,) not in entry:
            config.set((*server, key), None)
    if key_path := client.instructions_key:
        listed = config.get(key_path)
        if listed != "AGENTS.md":
            config.set(key_path, _joined(listed or client.own_instructions, "AGENTS.md"))
        ours.set(key_path, config.get(key_path))
    return config.text, ours.text


def _joined(theirs: object, ours: object) -> list[object]:
    first, second = (x if isinstance(x, list) else [x] * bool(x) for x in (theirs, ours))
    return [*first, *(each for each in second if each not in first)]


def _with_block(text: str) -> str:
    block = _BLOCK.replace("\n", _newline_of(text))
    marks = list(_MARK.finditer(text))
    if not marks:
        return _appended(text, block)
    if [mark[1] for mark in marks] != [BEGIN, END]:
        raise InputError(f"AGENTS.md must have one {BEGIN} and then one {END}, or neither")
    return text[: marks[0].start()] + block + text[marks[1].end() :]


def _with_import(text: str) -> str:
    if re.search(r"(?<!\S)@(\./)?AGENTS\.md(?!\S)", text):
        return text
    return _appended(text, _IMPORT + _newline_of(text))


def _appended(text: str, paragraph: str) -> str:
    newline = _newline_of(text)
    while text and not text.endswith(newline * 2):
        text += newline
    return text + paragraph


def _newline_of(text: str) -> str:
    first = re.search(r"\r\n?|\n", text)
    return first[0] if first else "\n"


def _target(root: Path, name: str) -> Path:
    """A link is followed, but a cloned repository must not have us write elsewhere."""
    target = Path(os.path.realpath(root / name))
    if (
        not target.is_relative_to(root.resolve())
        or ".git" in target.relative_to(root.resolve()).parts
    ):
        raise InputError(
            f"{name} is a link that leaves the project's files, so nothing was changed"
        )
    return target


def _read(root: Path, name: str) -> str:
    try:
        text = _target(root, name).read_bytes().decode("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{name} is not UTF-8 text, so nothing was changed")
    return text


def _write(file: Path, text: str) -> None:
    if not file.exists():
        write_atomically(file, text.encode())
        return
    mark = _BOM * file.read_bytes().startswith(_BOM.encode())
    mode = file.stat().st_mode
    write_atomically(file, (mark + text).encode())
    file.chmod(mode)
