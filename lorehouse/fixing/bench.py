"""Where one fix is made: its worktree, its logs, and the programs that run there."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from connectors.git.worktree import Worktree
from connectors.programs import Ended, run_program
from lorehouse.fixing.environment import Environment
from warehouse.settings.fix import FixSettings


@dataclass(frozen=True, slots=True)
class Bench:
    worktree: Worktree
    environment: Environment
    settings: FixSettings

    @property
    def logs(self) -> Path:
        return self.worktree.folder / "logs"

    def new_log(self, name: str) -> Path:
        """Numbered in the order of events."""
        self.logs.mkdir(exist_ok=True)
        return self.logs / f"{len(list(self.logs.iterdir())) + 1:02}-{name}"

    def run_tool(self, name: str, words: Sequence[str]) -> Ended:
        return self._run(name, words, self.environment.tests, self.settings.test_seconds)

    def run_agent(self, words: Sequence[str], prompt: Path) -> Ended:
        variables = self.environment.agent | {"LOREHOUSE_PROMPT_FILE": str(prompt)}
        return self._run("agent", words, variables, self.settings.agent_seconds, prompt)

    def _run(
        self,
        name: str,
        words: Sequence[str],
        variables: Mapping[str, str],
        seconds: float,
        stdin: Path = Path(os.devnull),
    ) -> Ended:
        # So `git config --global` changes nothing that our push reads, and finds no credentials.
        global_settings = self.worktree.folder / "gitconfig"
        global_settings.unlink(missing_ok=True)
        global_settings.write_text("[user]\nname = agent\nemail = agent@localhost\n")
        git = {"GIT_CONFIG_GLOBAL": str(global_settings), "GIT_CONFIG_NOSYSTEM": "1"}
        try:
            ended = run_program(
                words,
                folder=self.worktree.files,
                variables={**variables, **git},
                seconds=seconds,
                log=self.new_log(f"{name}.log"),
                stdin=stdin,
            )
        finally:
            self.worktree.reset_settings()
        return ended._replace(output=self.environment.scrubbed(ended.output))
