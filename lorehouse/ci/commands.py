"""Reads the command after `--run --`: which runner it starts, and which tests it names."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import InputError
from warehouse.selection.formats import RUNNERS, Runner
from warehouse.selection.pytest_settings import ignored_by

# Matched against the command's words, each without its folder, from some word onwards.
_PROGRAMS = {
    "pytest": r"(pytest|py\.test)(-3)?",
    "unittest": r"-m unittest",
    "django": r"(manage\.py|django-admin|-m django) test|runtests\.py",
    "jest": r"jest(\.js)?",
    "vitest": r"vitest(\.mjs)?( run)?",
    "go": r"go test|gotestsum(?= )( \S+)*? --",
    "maven": r"mvn[wd]?",
}
# With these, a command chooses its own tests, and ours would replace or contradict them.
_OWN_CHOICE = {
    "pytest": r"--pyargs",
    "unittest": r"discover",
    "jest": r"--(testPathPatterns?|findRelatedTests|onlyChanged|changedSince|shard)(=.*)?",
    "vitest": r"related|--(changed|shard)(=.*)?",
    "go": r"--?run(=.*)?",
    "maven": r"-Dtest=.*",
}
_OTHER_SETTINGS = re.compile(r"-[co].*|--(config-file|override-ini|rootdir)(=.*)?")
# Options whose value may be left out, and that would take the first test for it.
_OPEN_ENDED = {
    "pytest": ("--cov", "--debug"),
    "django": ("--parallel", "--shuffle"),
}
# Options that take no value, so that a path after one is a test. After any other it is left alone.
_SWITCH = re.compile(
    r"-[qvxsl]+|-r[a-zA-Z]+|--?(race|short|cover|failfast|json|verbose|quiet|ci|coverage|run"
    r"|runInBand|noinput|keepdb|exitfirst|strict-markers|doctest-modules|lf|ff)|--|--?[^=]+=.*"
)


@dataclass(frozen=True, slots=True)
class Command:
    words: Sequence[str]
    runner: Runner | None
    targets: Sequence[int] = ()  # Which words name the tests to run.
    takes_tests: bool = False
    joint: Sequence[str] = ()  # What a wrapper needs before the arguments that it passes on.

    @property
    def paths(self) -> list[str]:
        return [self.words[each].removesuffix("...") or "." for each in self.targets]

    @property
    def ignored(self) -> list[str]:
        return ignored_by(self.words) if self.runner is RUNNERS["pytest"] else []

    @property
    def has_usual_settings(self) -> bool:
        return not any(map(_OTHER_SETTINGS.fullmatch, self.words))

    def given(self, arguments: Sequence[str]) -> list[str]:
        """The command, with `arguments` in place of the tests that it named."""
        words = [word for place, word in enumerate(self.words) if place not in self.targets]
        end = words.index("-args") if "-args" in words else len(words)  # Go passes on the rest.
        while self.runner and words[end - 1] in _OPEN_ENDED.get(self.runner.name, ()):
            end -= 1
        return [*words[:end], *self.joint, *arguments, *words[end:]]


def read_command(words: Sequence[str], runner: Runner | None = None) -> Command:
    """`runner` is the user's word for a command that does not show its own."""
    script = package_script(words, Path())
    found, start = _recognise(script or words)
    if runner and found is not runner:
        found, start = runner, len(script or words)
    if not found:
        return Command(words, None)
    rest = [*script[start:], *words[2:]] if script else words[start:]
    own_choice = _OWN_CHOICE.get(found.name)
    if own_choice and any(re.fullmatch(own_choice, word) for word in rest):
        return Command(words, found)
    needs_joint = Path(words[0]).name == "npm" and "--" not in words
    places = range(len(words) if script else start, len(words))
    targets = [each for each in places if _is_target(found, words, each, start)]
    return Command(words, found, targets, True, ["--"] * needs_joint)


def run(words: Sequence[str]) -> int:
    """The command's exit status, as a shell would give it."""
    # Set for our own workers. It would keep `python -m pytest` from importing the project.
    ours = () if sys.flags.safe_path else ("PYTHONSAFEPATH",)
    variables = {name: value for name, value in os.environ.items() if name not in ours}
    try:
        process = subprocess.Popen(words, env=variables)
    except OSError as error:
        raise InputError(f"cannot run {words[0]}: {error.strerror}") from None
    before = {
        signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: process.terminate()),
        # A terminal sends this to the runner too, which may have a report to finish.
        signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
    }
    try:
        status = process.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def _recognise(words: Sequence[str]) -> tuple[Runner | None, int]:
    """The runner, and where its own arguments start."""
    names = [re.sub(r"\s", "_", word.rpartition("/")[2]) or "/" for word in words]
    for start in range(len(names)):
        if names[start] in ("make", "just", "tox", "nox"):  # The next word is only a task's name.
            break
        for name, program in _PROGRAMS.items():
            if found := re.match(f"(?:{program})(?= |$)", " ".join(names[start:])):
                return RUNNERS[name], start + len(found[0].split(" "))
    return None, 0


def package_script(words: Sequence[str], folder: Path) -> list[str] | None:
    """The last command of the script that `npm test` runs, since arguments are added to its end."""
    if Path(words[0]).name not in ("npm", "pnpm", "yarn"):
        return None
    name = next((word for word in words[1:] if word not in ("run", "run-script")), None)
    try:
        script = json.loads((folder / "package.json").read_bytes())["scripts"][name]
        return shlex.split(re.split(r"&&|\|\|?|;", script)[-1])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _is_target(runner: Runner, words: Sequence[str], place: int, start: int) -> bool:
    word, before = words[place], words[place - 1]
    if place > start and before.startswith("-") and not _SWITCH.fullmatch(before):
        return False
    if runner.name == "go":
        return "-args" not in words[:place] and bool(re.fullmatch(r"\.(/.*)?", word))
    # Django's labels are relative to its script, and Maven's words are goals.
    takes_paths = runner.name in ("pytest", "jest", "vitest")
    return takes_paths and bool(word) and Path(word.partition("::")[0]).exists()
