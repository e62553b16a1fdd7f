"""A task as a Markdown file: what lorehouse saw in the header, what people wrote below it."""

import re

import msgspec

from lorehouse.tasks.model import Task, TaskList
from warehouse.errors import DamagedError, InputError
from warehouse.memory.folder import NoteFolder
from warehouse.memory.front_matter import FENCE, split_front_matter

_FOLDER = ".tasks"
_SUFFIX = ".markdown"  # A file that ends in `.md` would be read as a note.
_SECTIONS = ("request", "findings", "decision", "outcome")
_TITLES = "|".join(name.title() for name in _SECTIONS)
_HEADING = re.compile(rf"^## ({_TITLES})[ \t]*$", re.MULTILINE)
_LIKE_A_HEADING = re.compile(rf"^(?=\\*## (?:{_TITLES})[ \t]*$)", re.MULTILINE)
_ESCAPE = re.compile(rf"^\\(?=\\*## (?:{_TITLES})[ \t]*$)", re.MULTILINE)
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


class Records:
    def __init__(self, notes: NoteFolder) -> None:
        self._folder = NoteFolder(notes.root, f"{notes.inside}/{_FOLDER}".lstrip("/"))

    def all(self) -> TaskList:
        tasks, notes = [], []
        for task_id in self._ids():
            try:
                tasks.append(self._read(task_id))
            except DamagedError as error:
                notes.append(str(error))
        return TaskList(sorted(tasks, key=lambda task: -task.started_at.timestamp()), notes)

    def named(self, id_or_prefix: str) -> Task:
        ids = [each for each in self._ids() if each.startswith(id_or_prefix)]
        ids = [each for each in ids if each == id_or_prefix] or ids
        if not ids:
            raise InputError(f"there is no task {id_or_prefix!r}")
        if len(ids) > 1:
            raise InputError(f"{id_or_prefix!r} begins the ids of {len(ids)} tasks: give more")
        return self._read(ids[0])

    def put(self, task: Task) -> None:
        self._folder.change({task.id + _SUFFIX: _markdown(task).encode()})

    def _ids(self) -> list[str]:
        return sorted(
            x.removesuffix(_SUFFIX) for x in self._folder.listing() if x.endswith(_SUFFIX)
        )

    def _read(self, task_id: str) -> Task:
        name = task_id + _SUFFIX
        try:
            return _parsed(task_id, (self._folder.read(name) or b"").decode("utf-8-sig"))
        except (ValueError, OverflowError, InputError) as error:
            problem = " ".join(str(error).split())
            raise DamagedError(f"{self._folder.path / name} is not a task: {problem}") from None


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
    return "".join([FENCE, tomlkit.dumps(header), FENCE, *parts])


def _writable(value: object) -> object:
    if isinstance(value, dict):
        return {key: _writable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_writable(each) for each in value]
    return _UNWRITABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _parsed(task_id: str, text: str) -> Task:
    header, body = split_front_matter(text)
    task = msgspec.convert({**header, **_sections(body), "id": task_id}, Task)
    task.started_at.timestamp()  # Tasks are sorted by it, and it fails at the calendar's ends.
    return task


def _sections(body: str) -> dict[str, str]:
    """Text that was typed above the first heading, or under a repeated one, is kept too."""
    pieces = ["Request", *_HEADING.split(body)]
    sections: dict[str, str] = {}
    for title, text in zip(pieces[::2], pieces[1::2], strict=True):
        earlier = sections.get(title.lower(), "")
        sections[title.lower()] = f"{earlier}\n\n{_ESCAPE.sub('', text).strip()}".strip()
    return sections
