"""Takes each question from its arrival to exactly one reply, and each press to its action."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from lorehouse import asking
from lorehouse.slack.access import Access, RefusedError
from lorehouse.slack.actions import ACTIONS, Action, Press, buttons_for
from lorehouse.slack.api import Api, Identity, Json, SlackError, StoppedError
from lorehouse.slack.events import is_direct
from lorehouse.slack.fixes import interrupted_fixes
from lorehouse.slack.lanes import Lanes
from lorehouse.slack.messages import Message, answer_message, notice, replies_to, report_message
from lorehouse.slack.mrkdwn import escape
from lorehouse.slack.reviews import Reviews
from lorehouse.slack.turns import take_turn
from warehouse.conversations import Conversations, Question
from warehouse.errors import LorehouseError, NotIndexedError, one_line
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 1.0
RESUME_SECONDS = 5.0
_TURN_SECONDS = 0.1
_LONGEST_RETRY_SECONDS = 60.0
_ANSWERS_AT_ONCE = 3  # They use the processor, so more would only slow each other and the acks.
_ANSWERS_AT_ONCE_WITH_A_MODEL = 20  # They mostly wait.
MOST_WAITING = 200
MOST_CHARACTERS = 20_000

_HELP = (
    "Ask me about the code and documents here, such as “how are refunds retried?” or"
    " “who calls `charge_card`?”. Follow up in the same thread."
)
# An error's own words may name a source, a file or a setting that the channel must not see.
_FAILED = "Something went wrong on my side, so that did not work. The service's log has the cause."
_NOT_INDEXED = "The sources for this conversation are not indexed yet. Please ask again soon."
_TOO_LONG = "That is over {most:,} characters, which is more than I can take. Please shorten it."
_TOO_OFTEN = (
    "I can take {most:,} questions a minute from each person. Please ask again in a minute."
)
_TOO_BUSY = "I have too many questions waiting just now. Please ask again in a few minutes."
_UNSHOWN = "I found an answer, but Slack would not show it ({code}). Try a narrower question."
_UNPOSTED = "I could not reply to your question in that channel: Slack said `{code}`."


class Responder:
    def __init__(self, workspace: Workspace, api: Api, identity: Identity) -> None:
        self.lanes = Lanes()
        self.problem: str | None = None  # Why the last reply is still waiting to be posted.
        self._workspace = workspace
        self._api = api
        self._identity = identity
        self._access = Access(api, identity)
        self.reviews = Reviews(workspace, api, identity, self._access, self.lanes)
        self._conversations = Conversations(workspace)
        self._computing = threading.Semaphore(_ANSWERS_AT_ONCE)
        self._consulting = threading.Semaphore(_ANSWERS_AT_ONCE_WITH_A_MODEL)
        self._room = threading.Semaphore(MOST_WAITING)
        # Questions, as channel and message. Those that came here and that we have not begun,
        self._new: set[tuple[str, str]] = set()
        self._replied: set[tuple[str, str]] = set()  # and those that only need to be settled.

    def start(self) -> None:
        self._resume()
        threading.Thread(target=self._keep_resuming, name="slack-resume", daemon=True).start()

    def receive(self, question: Question) -> None:
        """Returns as soon as the question is on disk, when it is safe to acknowledge."""
        if self._conversations.receive(question):
            self._new.add((question.channel, question.message))
            self._queue(question.channel, question.thread, question.message)

    def press(self, body: Json) -> None:
        pressed = body["actions"][0]
        channel, user = body["channel"]["id"], body["user"]["id"]
        thread = (body.get("message") or {}).get("thread_ts")
        for action in ACTIONS:
            if action.name == pressed["action_id"]:
                job = partial(self._act, action, channel, thread, user, pressed.get("value", ""))
                self.lanes.add((channel, user), job)

    def _keep_resuming(self) -> None:
        while not self._api.stopping.wait(RESUME_SECONDS):
            try:
                self._resume()
            except (LorehouseError, OSError) as error:
                log.warning("Unanswered questions could not be looked for: %s", one_line(error))

    def _resume(self) -> None:
        """Take up what was acknowledged and not finished, if whoever began it has gone."""
        for where in self._conversations.unsettled_threads():
            if not self.lanes.is_busy(where):
                self._queue(*where)
        for channel, thread, text in interrupted_fixes(self._workspace):
            self._later(partial(self._say, channel, thread, [text]))

    def _queue(self, channel: str, thread: str, message: str = "") -> None:
        self.lanes.add((channel, thread), partial(self._catch_up, channel, thread, message))

    def _catch_up(self, channel: str, thread: str, message: str) -> None:
        """Replies to a thread's questions in order, whichever replica each came to."""
        try:
            while not (turn := take_turn(self._workspace, channel, thread)):
                if not message:
                    return  # Another replica is at work on it.
                self._api.pause(_TURN_SECONDS)
            with turn:
                for question in self._conversations.unsettled(channel, thread):
                    self._respond(question, turn.was_cut_short)
        except StoppedError:
            pass
        finally:
            self._new.discard((channel, message))

    def _respond(self, question: Question, was_cut_short: bool) -> None:
        name = question.channel, question.message
        maybe_posted = was_cut_short or name not in self._new
        self._new.discard(name)
        if name not in self._replied:
            self._reply_once(question, maybe_posted)
            self._replied.add(name)
        self._conversations.settle(question)
        self._replied.remove(name)

    def _reply_once(self, question: Question, maybe_posted: bool) -> None:
        """Outlasts an outage. Each attempt checks access anew, since time has passed."""
        seconds = FIRST_RETRY_SECONDS
        while True:
            try:
                if not (maybe_posted and self._was_posted(question)):
                    self._post(question, self._reply(question))
                self.problem = None
                return
            except SlackError as error:
                self.problem = f"replies are waiting: {error}"
                log.warning("A reply could not be posted, and will be retried: %s", error.code)
            self._api.pause(seconds)
            maybe_posted, seconds = True, min(2 * seconds, _LONGEST_RETRY_SECONDS)

    def _was_posted(self, question: Question) -> bool:
        try:
            thread = self._api.replies(question.channel, question.thread, since=question.message)
            ours = (posted for posted in thread if posted.get("user") == self._identity.user)
            return any(replies_to(posted, question.message) for posted in ours)
        except SlackError as error:
            if error.passing or error.bad_token:
                raise
            return False  # The thread cannot be read, and a repeat is better than silence.

    def _reply(self, question: Question) -> Message:
        try:
            return self._answer(question)
        except StoppedError:
            raise
        except RefusedError as refusal:
            return notice(str(refusal))
        except NotIndexedError:
            return notice(_NOT_INDEXED)
        except Exception:
            log.exception("A question from Slack could not be answered")
            return notice(_FAILED)

    def _answer(self, question: Question) -> Message:
        settings = self._workspace.settings()
        self._check_limits(question, settings.slack.questions_per_minute)
        where = {"direct": question.direct, "external": question.external}
        grant = self._access.grant(settings, question.channel, question.user, **where)
        if question.text.lower().strip("?!. ") in ("", "help"):
            return notice(_HELP)
        follows = question.thread != question.message
        earlier = self._conversations.earlier(question, grant.sources) if follows else []
        with self._waiting(), self._consulting if settings.model else self._computing:
            self._api.pause(0)  # A stop does not wait for the whole queue.
            answer = asking.ask(
                self._workspace, question.text, scope=grant.sources, earlier=earlier
            )
        self._conversations.keep_answer(question, grant.sources, answer)
        answer = replace(answer, notes=[*grant.notes, *answer.notes])
        return answer_message(answer, buttons_for(question, answer))

    def _check_limits(self, question: Question, per_minute: int) -> None:
        if len(question.text) > MOST_CHARACTERS:
            raise RefusedError(_TOO_LONG.format(most=MOST_CHARACTERS))
        if per_minute and self._conversations.asked_in_a_minute(question) > per_minute:
            raise RefusedError(_TOO_OFTEN.format(most=per_minute))

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        if not self._room.acquire(blocking=False):
            raise RefusedError(_TOO_BUSY)
        try:
            yield
        finally:
            self._room.release()

    def _post(self, question: Question, message: Message) -> None:
        """Raises SlackError only when a later attempt could work."""
        channel, thread = question.channel, question.thread
        try:
            self._api.post(channel, thread, message.text, message.replying_to(question.message))
            return
        except SlackError as error:
            if error.passing or error.bad_token:
                raise
            code, is_bad_message = error.code, error.bad_message
        log.error("Slack refused a reply: %s", code)
        with suppress(SlackError):
            if is_bad_message:
                excuse = notice(_UNSHOWN.format(code=code))
                self._api.post(channel, thread, excuse.text, excuse.replying_to(question.message))
            else:
                excuse = notice(_UNPOSTED.format(code=code))
                self._api.post(question.user, None, excuse.text, excuse.blocks)

    def _act(self, action: Action, channel: str, thread: str | None, user: str, value: str) -> None:
        try:
            settings, direct = self._workspace.settings(), is_direct(channel)
            grant = self._access.grant(settings, channel, user, direct=direct, external=False)
            say = partial(self._say, channel, thread)
            outcome = action.run(
                Press(
                    self._workspace, channel, thread, user, value, grant.sources, say, self._later
                )
            )
        except StoppedError:
            return
        except RefusedError as refusal:
            outcome = str(refusal)
        except Exception:
            log.exception("A button in Slack failed")
            outcome = _FAILED
        with suppress(StoppedError):
            self._api.whisper(channel, thread, user, escape(outcome))

    def _later(self, work: Callable[[], None]) -> None:
        def job() -> None:
            with suppress(StoppedError):
                work()

        self.lanes.add(job, job)

    def _say(self, channel: str, thread: str | None, texts: list[str]) -> None:
        """Outlasts an outage. A report that is posted twice is better than none."""
        message, seconds = report_message(texts), FIRST_RETRY_SECONDS
        while True:
            try:
                self._api.post(channel, thread, message.text, message.blocks)
                return
            except SlackError as error:
                log.warning("A report could not be posted: %s", error.code)
                if not error.passing:
                    return
            self._api.pause(seconds)
            seconds = min(2 * seconds, _LONGEST_RETRY_SECONDS)
