"""Keeps the review channels in step with memory: one card for each thing that waits for a person.

It compares the two, rather than hearing of changes, so it also follows the command line, a pull, an
edit by hand, and whatever happened while the service was down.
"""

import json
import logging
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lorehouse.memory.place import Place
from lorehouse.memory.shelves import shelf_of
from lorehouse.memory.storage import notebook_of
from lorehouse.slack.access import Access, RefusedError
from lorehouse.slack.api import Api, Identity, SlackError, StoppedError
from lorehouse.slack.cards import card, digest, gone_card, is_open
from lorehouse.slack.messages import replies_to
from warehouse.errors import LorehouseError, one_line
from warehouse.memory.conflicts import rivals_among
from warehouse.memory.facts import Fact
from warehouse.state import open_state
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10.0
MOST_OPEN_CARDS = 50  # For each repository. The rest follow as these are decided.
_CLOCK_SKEW_SECONDS = 300
_SCHEMA = """create table if not exists slack_cards (
    repo text, ids text, channel text not null, mark text not null, sent_at real not null,
    ts text, digest text, primary key (repo, ids)
)"""


class _Card(NamedTuple):
    repo: str
    ids: str  # A JSON list.
    channel: str
    mark: str
    sent_at: float
    ts: str | None = None  # None while it is unknown whether Slack got it.
    digest: str | None = None


class Board:
    def __init__(self, workspace: Workspace, api: Api, identity: Identity, access: Access) -> None:
        self._workspace, self._api = workspace, api
        self._identity, self._access = identity, access
        self._swept: dict[str, tuple[str, list[str]]] = {}
        self._problems: dict[str, str] = {}

    def keep_sweeping(self) -> None:
        with suppress(StoppedError):
            while True:
                self._api.pause(SWEEP_SECONDS)
                self.sweep()

    def sweep(self) -> None:
        """Whatever fails is tried again by the next."""
        problems: dict[str, str] = {}
        try:
            with self._workspace.lock("slack-board"):  # Every replica sweeps, one at a time.
                for repo, channels in self._channels(problems).items():
                    try:
                        self._sweep(repo, channels)
                    except (LorehouseError, OSError) as error:
                        problems[f"reviews of {repo}"] = one_line(error)
        except StoppedError:
            raise
        except Exception as error:
            problems["reviews"] = one_line(error)
        for what, problem in problems.items() - self._problems.items():
            log.warning("Slack: %s: %s", what, problem)
        self._problems = problems

    def refresh(self, repo: str, channel: str) -> None:
        """Brings the cards that are posted there up to date, and forgets those that are decided."""
        with self._workspace.lock("slack-cards"):
            notebook = notebook_of(Place(self._workspace, repo))
            for posted in self._cards(repo):
                if posted.channel != channel or not posted.ts:
                    continue
                ids = json.loads(posted.ids)
                facts = sorted(notebook.with_ids(ids), key=lambda fact: ids.index(fact.id))
                is_whole = len(facts) == len(ids)
                message = card(repo, facts) if is_whole else gone_card(repo)
                if digest(message) != posted.digest:
                    try:
                        self._api.update(channel, posted.ts, message.text, message.blocks)
                    except SlackError as error:
                        if error.passing or error.bad_token:
                            raise
                        log.warning("A review card could not be updated: %s", error.code)
                    self._save(posted._replace(digest=digest(message)))
                if not (is_whole and is_open(facts)):
                    self._forget(posted)

    def _channels(self, problems: dict[str, str]) -> dict[str, list[str]]:
        """For each repository, the review channels that may see it."""
        settings = self._workspace.settings()
        found: dict[str, list[str]] = {}
        for listed in settings.slack.review_channels:
            try:
                channel, grant = self._access.review_channel(settings, listed)
            except (RefusedError, SlackError) as error:
                if isinstance(error, SlackError) and (error.passing or error.bad_token):
                    raise  # Or its cards would be posted again, in the next channel.
                problems[f"review channel {listed}"] = str(error)
                continue
            for repo in settings.repos.keys() & set(grant.sources):
                found.setdefault(repo, []).append(channel)
        return found

    def _sweep(self, repo: str, channels: list[str]) -> None:
        place = Place(self._workspace, repo)
        if shelf_of(place).code_folder:
            raise LorehouseError("its memory is in its code, and is reviewed from a checkout")
        notebook = notebook_of(place)
        state = notebook.version(), channels
        if self._swept.get(repo) == state:
            return
        for posted in self._cards(repo):
            if posted.channel not in channels:
                self._forget(posted)
            elif not posted.ts:
                self._recover(posted)
        for channel in channels:
            self.refresh(repo, channel)
        carded = {frozenset(json.loads(posted.ids)) for posted in self._cards(repo)}
        new = [x for x in _waiting(notebook.facts()) if {fact.id for fact in x} not in carded]
        for facts in new[: max(MOST_OPEN_CARDS - len(carded), 0)]:
            self._post(repo, channels[0], facts)
        self._swept[repo] = state

    def _post(self, repo: str, channel: str, facts: Sequence[Fact]) -> None:
        ids, message = json.dumps([fact.id for fact in facts]), card(repo, facts)
        posted = _Card(repo, ids, channel, secrets.token_hex(8), time.time())
        self._save(posted)  # First, so that a crash leaves word to look for it.
        try:
            ts = self._api.post(channel, None, message.text, message.replying_to(posted.mark))
        except SlackError as error:
            if not error.passing:
                self._forget(posted)
            if not error.bad_message:
                raise
            log.warning("Slack would not show the card for %s (%s)", ids, error.code)
            return  # It must not hold up those behind it.
        self._save(posted._replace(ts=ts, digest=digest(message)))

    def _recover(self, posted: _Card) -> None:
        since = f"{posted.sent_at - _CLOCK_SKEW_SECONDS:.6f}"
        try:
            for message in self._api.history(posted.channel, since=since):
                if message.get("user") == self._identity.user and replies_to(message, posted.mark):
                    return self._save(posted._replace(ts=message["ts"]))
        except SlackError as error:
            if error.passing or error.bad_token:
                raise
        return self._forget(posted)  # If the channel cannot be read, a repeat beats silence.

    def _cards(self, repo: str) -> list[_Card]:
        with open_state(self._workspace, _SCHEMA) as state:
            rows = state.execute("select * from slack_cards where repo = ?", [repo])
            return [_Card(*row) for row in rows]

    def _save(self, posted: _Card) -> None:
        with open_state(self._workspace, _SCHEMA) as state:
            state.execute("insert or replace into slack_cards values (?, ?, ?, ?, ?, ?, ?)", posted)

    def _forget(self, posted: _Card) -> None:
        with open_state(self._workspace, _SCHEMA) as state:
            state.execute("delete from slack_cards where mark = ?", [posted.mark])


def _waiting(facts: Sequence[Fact]) -> list[Sequence[Fact]]:
    """Disagreements, then the other suggestions, each oldest first."""
    facts = sorted(facts, key=lambda fact: (fact.created_at, fact.id))
    rank, rivals = {fact.id: n for n, fact in enumerate(facts)}, rivals_among(facts, facts)
    pairs = [(x, y) for x in facts for y in rivals.get(x.id, ()) if rank[x.id] < rank[y.id]]
    return [*pairs, *([x] for x in facts if x.status == "suggested" and x.id not in rivals)]
