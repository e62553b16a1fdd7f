"""Takes a press on a review card, or its form, to a person's decision."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from lorehouse.memory import reviewing
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of
from lorehouse.slack import cards
from lorehouse.slack.access import Access, RefusedError
from lorehouse.slack.api import Api, Identity, Json, SlackError, StoppedError
from lorehouse.slack.board import Board
from lorehouse.slack.cards import Choice
from lorehouse.slack.lanes import Lanes
from lorehouse.slack.mrkdwn import escape
from warehouse.errors import InputError
from warehouse.memory.checking import MOST_CHARACTERS, checked_words
from warehouse.memory.facts import Author
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_OUT_OF_SCOPE = "That fact is not in a source that this conversation may see."
_OVERTAKEN = "That has changed since this message was written, so nothing was decided."
_FAILED = (
    "Something went wrong on my side, so nothing was decided. The service's log has the cause."
)
_NO_FORM = "Slack would not open the form ({code}). Please press Edit again."
_TOO_LONG = "That fact is too long for Slack's form. `lorehouse memory edit` can shorten it."
_WITHHELD = "It is kept, but stays withheld until its disagreement with {ids} is decided."

_Work = Callable[[Place, Author], str | None]  # Returns what to tell the person, if anything.


class Reviews:
    def __init__(
        self, workspace: Workspace, api: Api, identity: Identity, access: Access, lanes: Lanes
    ) -> None:
        self.board = Board(workspace, api, identity, access)
        self._workspace, self._api, self._access, self._lanes = workspace, api, access, lanes

    def start(self) -> None:
        self._lanes.add(self.board, self._sweep)
        threading.Thread(target=self.board.keep_sweeping, name="slack-board", daemon=True).start()

    def press(self, body: Json) -> None:
        pressed, user = body["actions"][0], body["user"]["id"]
        choice = replace(Choice.decoded(pressed["value"]), channel=body["channel"]["id"])
        if pressed["action_id"] == cards.EDIT:
            # Slack gives 3 seconds to open a form, so this waits behind no decision.
            work = partial(self._open_form, choice, body["trigger_id"])
            self._lanes.add(body["trigger_id"], partial(self._run, choice, user, work))
        else:
            work = partial(_decide, pressed["action_id"], choice)
            self._lanes.add((choice.channel, user), partial(self._run, choice, user, work))

    def submit(self, body: Json) -> dict[str, str]:
        """What is wrong with the form, by field. With nothing, it closes and the edit is made."""
        view, user = body["view"], body["user"]["id"]
        choice, change = Choice.decoded(view["private_metadata"]), cards.filled_in(view)
        try:
            text, _, _ = checked_words(change.text or "", change.subject, change.value)
        except InputError as error:
            return {"value" if "subject" in str(error) else "text": str(error)}
        work, lost = partial(_edit, choice, change), f"\nYou wrote: {text}"
        self._lanes.add((choice.channel, user), partial(self._run, choice, user, work, lost))
        return {}

    def _sweep(self) -> None:
        with suppress(StoppedError):
            self.board.sweep()

    def _run(self, choice: Choice, user: str, work: _Work, if_refused: str = "") -> None:
        with suppress(StoppedError):
            try:
                outcome = self._as_reviewer(choice, user, work)
            except StoppedError:
                raise
            except RefusedError as refusal:
                outcome = f"{refusal}{if_refused}"
            except Exception:
                log.exception("A review in Slack failed")
                outcome = _FAILED + if_refused
            if outcome:
                self._api.whisper(choice.channel, None, user, escape(outcome))

    def _as_reviewer(self, choice: Choice, user: str, work: _Work) -> str | None:
        settings = self._workspace.settings()
        name, grant = self._access.reviewer(settings, choice.channel, user)
        if choice.repo not in grant.sources or choice.repo not in settings.repos:
            raise RefusedError(_OUT_OF_SCOPE)
        place = Place(self._workspace, choice.repo)
        try:
            if reviewing.stamp_of(notebook_of(place).with_ids(choice.ids)) != choice.seen:
                raise reviewing.OvertakenError
            return work(place, Author(name, "person"))
        except reviewing.OvertakenError:
            raise RefusedError(_OVERTAKEN) from None
        finally:
            with suppress(SlackError):  # The next sweep tries again.
                self.board.refresh(choice.repo, choice.channel)

    def _open_form(self, choice: Choice, trigger: str, place: Place, _: Author) -> str | None:
        fact = notebook_of(place).fact(choice.ids[0])
        if len(fact.text) > MOST_CHARACTERS:
            return _TOO_LONG
        try:
            self._api.open_form(trigger, cards.form(choice, fact))
        except SlackError as error:
            return _NO_FORM.format(code=error.code)
        return None


def _decide(action: str, choice: Choice, place: Place, author: Author) -> str | None:
    if action in (cards.KEEP, cards.REJECT):
        operation = reviewing.keep if action == cards.KEEP else reviewing.reject
        return _remark(operation(place, author, choice.ids, seen=choice.seen))
    (chosen, *against), both = choice.ids, action == cards.BOTH
    return _remark(
        reviewing.decide(place, author, chosen, against=against, both=both, seen=choice.seen)
    )


def _edit(choice: Choice, change: reviewing.FactEdit, place: Place, author: Author) -> str | None:
    return _remark(reviewing.edit(place, author, choice.ids, change, seen=choice.seen))


def _remark(reviewed: reviewing.Reviewed) -> str | None:
    rivals = sorted({rival for each in reviewed.withheld.values() for rival in each})
    return _WITHHELD.format(ids=", ".join(rivals)) if rivals else None
