"""Which note is about which path. Every name is safe for git and for any file system."""

import re
import unicodedata
from hashlib import sha256
from urllib.parse import unquote

from warehouse.errors import InputError

OVERVIEW = "overview.md"
DECISIONS = "decisions.md"  # Facts about the whole repository.
EXCERPTS = ".excerpts"
TASKS = ".tasks"
FINDINGS = ".findings"  # People's decisions on findings.
NOT_NOTES = (EXCERPTS, TASKS, FINDINGS)

_README = "readme.md"  # Hosts put one in a new repository. It is not a note.
_LONGEST_PART_BYTES = 180
_LONGEST_NAME_BYTES = 700
_UNSAFE = '<>:"\\|?*%~'
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_RESERVED_FOLDERS = (".git", ".gitignore", ".gitattributes", ".gitmodules", *NOT_NOTES)
_TAG = re.compile(r"~[0-9a-f]{10}(?=/|\.md$)")


def note_name(path: str, *, apart: bool = False) -> str:
    """`apart` gives a second name, for when the first differs from another only in case."""
    if not path:
        return DECISIONS
    *folders, file = _parts(path)
    reserved = (OVERVIEW,) if folders else (OVERVIEW, DECISIONS, _README)
    stem = _part(file, is_reserved=f"{file.lower()}.md" in reserved)
    return f"{_folders(folders)}{stem}{_tag(path) * apart}.md"


def overview_name(folder: str, *, apart: bool = False) -> str:
    if not folder:
        return OVERVIEW
    return f"{_folders(_parts(folder))[:-1]}{_tag(folder) * apart}/{OVERVIEW}"


def excerpt_name(fingerprint: str) -> str:
    return f"{EXCERPTS}/{digest(fingerprint, 32)}.txt"


def is_note(name: str) -> bool:
    is_draft = "/.#" in f"/{name}" or "/._" in f"/{name}"  # Left by Emacs and by macOS.
    is_other = is_draft or name.lower() == _README or name.startswith((f"{TASKS}/", f"{FINDINGS}/"))
    return name.endswith(".md") and not is_other


def is_overview(name: str) -> bool:
    return name.rpartition("/")[2] == OVERVIEW


def source_of(name: str, declared: str | None) -> str:
    """The file or folder that a note is about. Only a shortened name needs its header for that."""
    if declared and _TAG.search(name):
        return declared
    if name == DECISIONS:
        return ""
    name = _TAG.sub("", name)
    return unquote(name.rpartition("/")[0] if is_overview(name) else name.removesuffix(".md"))


def is_safe(name: str) -> bool:
    """Whether a file that another machine named may be written under the notes' folder."""
    if not name.isascii():  # macOS ignores invisible characters.
        name = "".join(each for each in name if unicodedata.category(each) != "Cf")
    parts = re.split(r"[/\\]", name.lower())
    return all(part.rstrip(". ") not in ("", ".git", "git~1") for part in parts)


def folded(name: str) -> str:
    """The same for names that some file system takes to be one."""
    return unicodedata.normalize("NFC", name).casefold()


def digest(text: str, length: int) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def check_path(path: str) -> None:
    if {"", ".", ".."} & {*path.split("/")} or re.search("[\0\ud800-\udfff]", path):
        raise InputError(f"{path!r} is not a path inside the repository")


def _parts(path: str) -> list[str]:
    check_path(path)
    return path.split("/")


def _folders(parts: list[str]) -> str:
    joined = "/".join(_part(each, is_reserved=each.lower() in _RESERVED_FOLDERS) for each in parts)
    # The folder `a.md` must not take the name of the note on `a`.
    joined = re.sub(r"(?i)\.(?=md(/|$))", "%2E", joined)
    return f"{_shortened(joined, _LONGEST_NAME_BYTES)}/" if parts else ""


def _part(part: str, *, is_reserved: bool) -> str:
    safe = "".join(_quoted(c) if c in _UNSAFE or not c.isprintable() else c for c in part)
    if safe.endswith((".", " ")):
        safe = safe[:-1] + _quoted(safe[-1])
    if is_reserved or _DEVICE.match(safe) or safe.startswith((".#", "._")):
        safe = _quoted(safe[0]) + safe[1:]
    return _shortened(safe, _LONGEST_PART_BYTES)


def _quoted(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())


def _shortened(text: str, limit: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= limit else encoded[:limit].decode(errors="ignore") + _tag(text)


def _tag(text: str) -> str:
    return f"~{digest(text, 10)}"
