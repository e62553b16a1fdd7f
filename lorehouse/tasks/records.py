"""A task as a Markdown file: what lorehouse saw in the header, what people wrote below it."""

import re
import tomllib
from pathlib import Path

import msgspec

from lorehouse.tasks.model import Task, TaskList
from warehouse.disk import write_atomically
from warehouse.errors import DamagedError, InputError, one_line

_FENCE = "+++\n"
_SECTIONS = ("request", "findings", "decision", "outcome")
_TITLES = "|".join(name.title() for name in _SECTIONS)
_HEADING = re.compile(rf"^## ({_TITLES})[ \t]*$", re.MULTILINE)
_LIKE_A_HEADING = re.compile(rf"^(?=\\*## (?:{_TITLES})[ \t]*$)", re.MULTILINE)
_ESCAPE = re.compile(rf"^\\(?=\\*## (?:{_TITLES})[ \t]*$)", re.MULTILINE)
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class Records:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def all(self) -> TaskList:
        tasks, notes = [], []
        for file in self._files():
            try:
                tasks.append(_read(file))
            except DamagedError as error:
                notes.append(str(error))
        return TaskList(sorted(tasks, key=lambda task: -task.started_at.timestamp()), notes)

    def named(self, id_or_prefix: str) -> Task:
        files = [file for file in self._files() if file.stem.startswith(id_or_prefix)]
        files = [file for file in files if file.stem == id_or_prefix] or files
        if not files:
            raise InputError(f"there is no task {id_or_prefix!r}")
        if len(files) > 1:
            raise InputError(f"{id_or_prefix!r} begins the ids of {len(files)} tasks: give more")
        return _read(files[0])

    def put(self, task: Task) -> None:
        write_atomically(self._folder / f"{task.id}.md", _markdown(task).encode())

    def _files(self) -> list[Path]:
        return [file for file in sorted(self._folder.glob("*.md")) if not file.is_symlink()]


def _markdown(task: Task) -> str:
    import tomlkit

    header = _writable(msgspec.to_builtins(task))
    assert isinstance(header, dict)
    del header["id"]  # The file's name.
    parts = [
        f"\n## {name.title()}\n\n" + _LIKE_A_HEADING.sub(r"\\", text) + "\n"
        for name in _SECTIONS
        if (text := header.pop(name, ""))
    ]
    return "".join([_FENCE, tomlkit.dumps(header), _FENCE, *parts])


def _writable(value: object) -> object:
    if isinstance(value, dict):
        return {key: _writable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_writable(each) for each in value]
    return _UNWRITABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _read(file: Path) -> Task:
    try:
        text = file.read_text("utf-8-sig")
        header, fence, body = text.removeprefix(_FENCE).partition(f"\n{_FENCE}")
        if not fence or not text.startswith(_FENCE):
            raise ValueError("its header is not between two lines of +++")
        return msgspec.convert({**tomllib.loads(header), **_sections(body), "id": file.stem}, Task)
    except (ValueError, msgspec.ValidationError) as error:
        raise DamagedError(f"{file} cannot be read as a task: {one_line(error)}") from None


def _sections(body: str) -> dict[str, str]:
    """Text that was typed above the first heading, or under a repeated one, is kept too."""
    pieces = ["Request", *_HEADING.split(body)]
    sections: dict[str, str] = {}
    for title, text in zip(pieces[::2], pieces[1::2], strict=True):
        earlier = sections.get(title.lower(), "")
        sections[title.lower()] = f"{earlier}\n\n{_ESCAPE.sub('', text).strip()}".strip()
    return sections
