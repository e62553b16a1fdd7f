"""Go's packages: their tests, who imports them and what they embed."""

import posixpath
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from warehouse.selection.code import Code, folders_of
from warehouse.selection.languages.braced import files_in, nearest
from warehouse.selection.leads import Lead, Loads, Used

_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_EMBED = re.compile(r"^\s*//go:embed\s+(.+)", re.MULTILINE)
_PATTERN = re.compile(r'"([^"]+)"|`([^`]+)`|(\S+)')


def is_test_file(path: str) -> bool:
    return path.endswith("_test.go")


def test_files(code: Code, folder: str) -> list[str]:
    return files_in(code, folder, "_test.go")


def type_named(code: Code, path: str, name: str, how: str) -> Iterator[Lead]:
    """A type may be declared in any file of its package, and again for another build."""
    files = files_in(code, posixpath.dirname(path), ".go")
    code.load_definitions(files)
    return (Used(each, name, how) for each in files if name in code.definitions(each))


def importers(code: Code, folders: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each folder, with each file that quotes its import path."""
    endings = {folder: _import_ending(code, folder) for folder in folders}
    for path, text in code.containing(set(endings.values())).items():
        if path.endswith(".go"):
            yield from ((folder, path) for folder, ending in endings.items() if ending in text)


def _import_ending(code: Code, folder: str) -> str:
    _, is_vendored, vendored = f"/{folder}".rpartition("/vendor/")
    if is_vendored:
        return f'"{vendored}"'
    manifest = nearest(code, posixpath.join(folder, "go.mod"), ["go.mod"])
    if manifest and (module := _MODULE.search(code.text(manifest))):
        inside = folder.removeprefix(posixpath.dirname(manifest)).strip("/")
        return f'"{module[1]}/{inside}"' if inside else f'"{module[1]}"'
    return f'{folder}"'


def embedders(code: Code, path: str) -> Iterator[Lead]:
    above = folders_of(path)
    for source, text in code.containing(["//go:embed"]).items():
        folder = posixpath.dirname(source)
        if source.endswith(".go") and folder in above:
            inside = path.removeprefix(folder).strip("/")
            lines = _EMBED.findall(text)
            patterns = ["".join(x).removeprefix("all:") for y in lines for x in _PATTERN.findall(y)]
            names = [inside, *folders_of(inside)[:-1]]
            if any(fnmatchcase(name, pattern) for name in names for pattern in patterns):
                yield Loads(source, f"embeds {path}, which changed")
