"""Who writes the fix: a coding agent's command, or else the language model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from connectors.programs import check_program
from lorehouse.asking import language_model
from lorehouse.fixing.bench import Bench
from lorehouse.fixing.edits import FORMAT, EditError, apply_edits, file_within
from lorehouse.fixing.prompts import Prompt
from warehouse.language_model import LanguageModel, Message, tokens_in
from warehouse.settings import Settings

_LINES_AROUND = 60
_MOST_FILES = 12


class Author(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def variables(self) -> Sequence[str]:
        """Those in which it looks for its own key and settings."""

    def write(self, bench: Bench, prompt: Prompt, situation: str) -> str | None:
        """Changes the worktree's files, and says what went wrong, if anything."""


@dataclass(frozen=True, slots=True)
class Agent:
    words: Sequence[str]
    variables: Sequence[str] = ()

    @property
    def name(self) -> str:
        return Path(self.words[0]).name

    def write(self, bench: Bench, prompt: Prompt, situation: str) -> str | None:
        check_program(self.words[0], bench.environment.agent, bench.worktree.files)
        file = bench.new_log("prompt.md")
        file.write_text(f"{prompt.task}\n\n{situation}\n", "utf-8", "replace")
        words = [word.replace("{prompt_file}", str(file)) for word in self.words]
        status = bench.run_agent(words, file).status
        if status is None:
            return f"the agent was stopped after {bench.settings.agent_seconds:g} seconds"
        return f"the agent exited with status {status}" if status else None


# Both read the prompt from standard input, and may edit the worktree without asking.
PRESETS = {
    "claude": Agent(
        ("claude", "--print", "--permission-mode", "acceptEdits"),
        ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR"),
    ),
    "codex": Agent(
        ("codex", "exec", "--sandbox", "workspace-write", "-"),
        ("CODEX_API_KEY", "OPENAI_API_KEY", "CODEX_HOME"),
    ),
}


@dataclass(frozen=True, slots=True)
class Patcher:
    """A model cannot open files, so it is shown those that the brief names."""

    name: str
    model: LanguageModel
    variables: Sequence[str] = ()

    def write(self, bench: Bench, prompt: Prompt, situation: str) -> str | None:
        limits, system = bench.settings, f"{prompt.task}\n\n{FORMAT}"
        files = _files(bench, situation, limits.prompt_tokens - tokens_in(system + situation))
        asked = "\n\n".join([situation, "The files as they are now:", *map(prompt.data, files)])
        bench.new_log("prompt.md").write_text(f"{system}\n\n{asked}\n", "utf-8", "replace")
        reply = self.model.complete(
            system,
            [Message("user", asked)],
            max_tokens=limits.patch_tokens,
            seconds=limits.agent_seconds,
        )
        bench.new_log("reply.md").write_text(reply.text, "utf-8", "replace")
        if reply.is_cut_short:
            return "the model's reply was longer than `patch_tokens`, so none of it was applied"
        try:
            apply_edits(bench.worktree.files, reply.text)
        except EditError as error:
            return f"none of the model's edits were applied: {error}"
        return None


def author_of(settings: Settings) -> Author | None:
    if agent := settings.fix.agent:
        return PRESETS[agent] if isinstance(agent, str) else Agent(agent)
    return Patcher(settings.model.name, language_model(settings.model)) if settings.model else None


def _files(bench: Bench, situation: str, tokens: int) -> list[str]:
    """In the order in which they are named. One that is too long is cut down to the named lines."""
    shown: list[str] = []
    for path, lines in _named(bench, situation).items():
        try:
            text = file_within(bench.worktree.files, path).read_text("utf-8")
        except (OSError, ValueError, EditError):
            continue
        text = bench.environment.scrubbed(text)
        if tokens_in(text) > tokens // 2:
            text = _around(text, lines or [1])
        if tokens_in(text) <= tokens and len(shown) < _MOST_FILES:
            shown.append(f"FILE {path}\n{text}")
            tokens -= tokens_in(shown[-1])
    return shown


def _named(bench: Bench, situation: str) -> dict[str, list[int]]:
    """Only files that git knows: an error's message must not get an ignored one sent out."""
    known = set(bench.worktree.tracked())
    named: dict[str, list[int]] = {}
    for path, line in re.findall(r"([\w@+.-][\w@+./-]*\w)(?::(\d{1,7}))?", situation):
        if path in known:
            named.setdefault(path, []).extend([int(line)] if line else [])
    return named


def _around(text: str, wanted: Sequence[int]) -> str:
    kept, gap = [], "[lines left out]"
    for number, line in enumerate(text.split("\n"), 1):
        if any(abs(number - each) <= _LINES_AROUND for each in wanted):
            kept.append(line)
        elif kept[-1:] != [gap]:
            kept.append(gap)
    return "\n".join(kept)
