"""Verifies two files on disk. It needs no workspace."""

from pathlib import Path

from warehouse.errors import InputError
from warehouse.graph.languages import language_of
from warehouse.repos.tree import MOST_FILE_BYTES
from warehouse.text.decoding import NotTextError, decode
from warehouse.verify.checking import DEFAULT_SECONDS
from warehouse.verify.results import Verification
from warehouse.verify.scope import verifiable_language
from warehouse.verify.verifying import verify_texts


def verify_two_files(
    old: Path, new: Path, *, function: str | None = None, seconds: float = DEFAULT_SECONDS
) -> Verification:
    """One may lack a suffix, as a pipe or a backup does, and is then in the other's language."""
    languages = [language_of(each.name) for each in (old, new)]
    if all(languages) and len({each and each.name for each in languages}) > 1:
        raise InputError(f"{old} and {new} are in different languages")
    named = old if verifiable_language(old.name) and not languages[1] else new
    return verify_texts(str(named), _read(old), _read(new), function, seconds)


def _read(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MOST_FILE_BYTES + 1)
        if len(content) > MOST_FILE_BYTES:
            raise InputError(f"{file} is over {MOST_FILE_BYTES >> 20} MiB")
        return decode(content)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}") from None
    except NotTextError as error:
        raise InputError(f"{file} cannot be read: {error}") from None
