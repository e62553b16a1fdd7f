"""A repository's test command: the one in the settings, or the one that its files suggest."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lorehouse.ci.commands import Command, package_script, read_command
from warehouse.errors import InputError


def command_of(repo: str, words: Sequence[str] | None, root: Path, failing: str) -> Command:
    """`failing` is the error's platform, which decides in a repository of several languages."""
    words = words or _usual(root, failing)
    if not words:
        raise InputError(
            f'cannot tell how {repo} is tested: set `test = ["make", "test"]`, or the like, '
            f"under [fix.repos.{repo}]"
        )
    if script := package_script(words, root):
        inner = read_command([*script, *words[2:]])
        joint = ["--"] * (Path(words[0]).name == "npm" and "--" not in words)
        return Command(words, inner.runner, (), inner.takes_tests, joint)
    # A word that names tests is told by its being a path, and ours are not in the current folder.
    rooted = [str(root / x) if _is_path(root, x) else x for x in words]
    command = read_command(words)
    if command.runner and command.runner.name != "go":
        command = read_command(rooted)
    return replace(command, words=words)


def _is_path(root: Path, word: str) -> bool:
    return bool(word) and len(word) < 200 and (root / word.partition("::")[0]).exists()


def _usual(root: Path, platform: str) -> Sequence[str] | None:
    def has(*patterns: str) -> bool:
        return any(next(root.glob(each), None) for each in patterns)

    python = "python" if shutil.which("python") else "python3"
    has_pytest = has("pytest.ini", "conftest.py", "*/conftest.py")
    candidates = [
        ("python", has("manage.py") and not has_pytest, (python, "manage.py", "test")),
        ("go", has("go.mod"), ("go", "test", "./...")),
        ("java", has("pom.xml"), ("./mvnw" if has("mvnw") else "mvn", "--batch-mode", "test")),
        ("node javascript", bool(package_script(("npm", "test"), root)), ("npm", "test")),
        ("python", has("pyproject.toml", "*.py", "*/*.py"), (python, "-m", "pytest")),
    ]
    found = [(platform not in names.split(), words) for names, fits, words in candidates if fits]
    return min(found, key=lambda each: each[0])[1] if found else None
