"""Writes a wiki into a folder. A file is ours only while it holds the digest of its own text."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from warehouse.disk import write_atomically
from warehouse.errors import InputError
from warehouse.memory.note_names import digest
from warehouse.wiki.markdown import MARKER, file_of, page_markdown
from warehouse.wiki.model import WikiPage


class Exported(msgspec.Struct, frozen=True):
    repo: str
    folder: str
    pages: int
    written: list[str]  # The rest were as they should be.
    deleted: list[str]
    notes: list[str]


def export_pages(repo: str, pages: Sequence[WikiPage], folder: Path) -> Exported:
    """Changes nothing if anything else is in the way."""
    wanted = {file_of(x.slug): _signed(repo, page_markdown(x, pages)) for x in pages}
    modules = folder / "modules"
    if modules.is_symlink() or any(x.exists() and not x.is_dir() for x in (folder, modules)):
        raise InputError(f"{folder} must be a folder, as must any `modules` in it")
    present = {
        path.relative_to(folder).as_posix(): _own_text(repo, path)
        for path in sorted((*folder.glob("*.md"), *modules.glob("*.md")))
    }
    # On some disks, `readme.md` is `README.md`.
    if theirs := [x for x in wanted if not present.get(x) and os.path.lexists(folder / x)]:
        raise InputError(
            f"{folder / theirs[0]} was edited, or not exported for {repo}, so nothing was written: "
            "move it, or choose another folder"
        )
    written = [name for name, text in wanted.items() if present.get(name) != text]
    deleted = [name for name, text in present.items() if text and name not in wanted]
    for name in written:
        write_atomically(folder / name, wanted[name].encode())
    for name in deleted:
        (folder / name).unlink()
    return Exported(repo, str(folder), len(wanted), written, deleted, [])


def _signed(repo: str, text: str) -> str:
    signature = digest(f"{repo}\0{text}", 12)
    return f"{MARKER}, which will not replace it once it is edited. {signature} -->\n\n{text}"


def _own_text(repo: str, path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    text = path.read_text("utf-8", errors="replace")  # Git may have given it CRLF.
    return text if text == _signed(repo, text.partition("\n\n")[2]) else None
