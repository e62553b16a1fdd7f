"""Which of a repository's paths its settings ask for."""

from collections.abc import Callable

from pathspec import GitIgnoreSpec

from warehouse.errors import InputError
from warehouse.settings import RepoSettings


def path_filter(settings: RepoSettings) -> Callable[[str], bool]:
    try:
        include, exclude = (
            GitIgnoreSpec.from_lines(
                glob.removeprefix(".") if glob[:2] == "./" else glob for glob in globs
            )
            for globs in (settings.include, settings.exclude)
        )
    except ValueError as error:
        raise InputError(f"bad glob: {error}") from None
    return lambda path: (
        (not settings.include or include.match_file(path))
        and not (settings.exclude and exclude.match_file(path))
    )
