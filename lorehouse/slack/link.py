"""Gets the bot started, however long Slack is out of reach. The rest of `serve` does not wait."""

import logging
import threading
from collections.abc import Mapping

from lorehouse.slack.service import SlackBot, UnreachableError, open_bot
from warehouse.errors import LorehouseError, one_line
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 60.0


class SlackLink:
    def __init__(self, workspace: Workspace) -> None:
        """Raises if Slack refuses a token, or one is missing."""
        self._workspace = workspace
        self._bot: SlackBot | None = None
        self._problem: str | None = None  # Why there is no bot.
        self._stopping = threading.Event()
        try:
            self._bot = open_bot(workspace)
        except UnreachableError as error:
            self._problem = str(error)
        self.is_wanted = bool(self._bot or self._problem)

    def start(self) -> None:
        if self._bot:
            self._start(self._bot)
        if self._problem:
            log.warning("Slack is down, and will be retried: %s", self._problem)
            threading.Thread(target=self._retry, name="slack-link", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        if bot := self._bot:
            bot.stop()

    def health(self) -> str | None:
        bot = self._bot
        return bot.health() if bot else self._problem

    def handle_http(
        self, body: bytes, headers: Mapping[str, str]
    ) -> tuple[int, dict[str, str], str]:
        if bot := self._bot:
            return bot.handle_http(body, headers)
        return 503, {"content-type": "text/plain; charset=utf-8"}, "not connected to Slack"

    def _start(self, bot: SlackBot) -> None:
        try:
            bot.start()
        except UnreachableError as error:
            self._problem, self._bot = str(error), None
            return
        self._bot = bot
        if self._stopping.is_set():  # It came while connecting.
            bot.stop()

    def _retry(self) -> None:
        seconds = FIRST_RETRY_SECONDS
        while not self._bot and not self._stopping.wait(seconds):
            seconds = min(2 * seconds, _LONGEST_RETRY_SECONDS)
            try:
                if bot := open_bot(self._workspace):
                    self._start(bot)
            except UnreachableError as error:
                self._problem = str(error)
            except Exception as error:  # Such as a wrong token, which Slack can only now refuse.
                self._problem = one_line(error)
                is_expected = isinstance(error, LorehouseError)
                log.error("The Slack bot cannot start: %s", self._problem, exc_info=not is_expected)
