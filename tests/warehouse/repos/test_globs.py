import pytest

from warehouse.repos.globs import path_filter
from warehouse.settings import RepoSettings

PATHS = ["README.md", "src/app.py", "src/docs/api.md", "docs/guide.md"]


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        ((), (), PATHS),
        (("*.py",), (), ["src/app.py"]),
        (("docs",), (), ["src/docs/api.md", "docs/guide.md"]),
        (("/docs/",), (), ["docs/guide.md"]),
        (("./docs",), (), ["docs/guide.md"]),
        (("src/**",), ("*.md",), ["src/app.py"]),
        ((), ("*.md", "!README.md"), ["README.md", "src/app.py"]),
    ],
)
def test_globs_read_as_in_gitignore_and_exclude_wins(include, exclude, expected):
    is_wanted = path_filter(RepoSettings("/repos/app", include=include, exclude=exclude))
    assert list(filter(is_wanted, PATHS)) == expected
