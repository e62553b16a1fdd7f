"""A model's patch, as pieces of text to replace. Models miscount the lines of a unified diff."""

import re
from pathlib import Path, PurePosixPath

FORMAT = """\
Reply with edits, each in exactly this form:

FILE path/from/the/root
<<<<<<< OLD
lines copied exactly from the file, enough to occur only once
=======
the lines to put in their place
>>>>>>> NEW

Leave OLD empty to create a file, or to add to its end. To change nothing, reply NO CHANGE."""

_MOST_NAME_BYTES = 256
_MOST_PATH_BYTES = 1024
_EDIT = re.compile(
    r"^(?:FILE:? +`?([^\n`]+?)`? *\n(?:\s*```\w*\n)?\s*)?"
    r"^<{7} OLD *\n(?>((?:(?!<{7} OLD).)*?)^={7} *\n)((?:(?!<{7} OLD).)*?)^>{7} NEW *$",
    re.MULTILINE | re.DOTALL,
)


class EditError(Exception):
    """Its message goes back to the model."""


def apply_edits(root: Path, reply: str) -> None:
    """All of them, or none."""
    reply = reply.replace("\r\n", "\n")
    edits = _EDIT.findall(reply)
    if len(edits) != reply.count("<<<<<<< OLD") or not (edits or "NO CHANGE" in reply):
        raise EditError("the reply is not in the form that was asked for")
    texts: dict[Path, str] = {}
    path = ""
    for named, old, new in edits:
        path = named or path
        file = file_within(root, path)
        texts[file] = _edited(texts[file] if file in texts else _read(file, path), old, new, path)
    if clash := next((each for file in texts for each in file.parents if each in texts), None):
        raise EditError(f"{clash.relative_to(root)} cannot be both a file and a folder")
    for file, text in texts.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="replace"))


def file_within(root: Path, path: str) -> Path:
    parts = PurePosixPath(path).parts
    is_plain = parts and path.isprintable() and not {"/", "..", ".git"} & {*map(str.lower, parts)}
    if not is_plain or _is_too_long(parts) or (root / path).resolve() != root.resolve() / path:
        raise EditError(f"{path!r} is not the path of a file in the repository")
    return root / path


def _is_too_long(parts: tuple[str, ...]) -> bool:
    sizes = [len(part.encode()) + 1 for part in parts]
    return max(sizes) > _MOST_NAME_BYTES or sum(sizes) > _MOST_PATH_BYTES


def _read(file: Path, path: str) -> str:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeDecodeError):
        raise EditError(f"{path} is not a text file") from None


def _edited(text: str, old: str, new: str, path: str) -> str:
    ending = "\r\n" if "\r\n" in text else "\n"
    old, new = old.replace("\n", ending), new.replace("\n", ending)
    if text and not text.endswith("\n"):
        text += ending
    if not old.strip():
        return text + new
    places = [each.start() for each in re.finditer(f"(?m)^(?={re.escape(old)})", text)]
    if len(places) != 1:
        raise EditError(f"an OLD text occurs {len(places)} times in {path}, and must occur once")
    return text[: places[0]] + new + text[places[0] + len(old) :]
