"""The bot as `serve` runs it: Bolt, fed by Socket Mode, by HTTP, or by both."""

import logging
import os
import re
from collections.abc import Mapping

from slack_bolt import Ack, App, BoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.errors import SlackClientError
from slack_sdk.signature import SignatureVerifier

from lorehouse.slack import cards
from lorehouse.slack.api import Api, Identity, Json, SlackError, library_log
from lorehouse.slack.events import question_in
from lorehouse.slack.responder import Responder
from lorehouse.slack.socket_mode import Socket
from warehouse.errors import InputError, LorehouseError
from warehouse.workspace import Workspace

log = logging.getLogger(__name__)

_STOP_SECONDS = 5
_ANYTHING = re.compile("")
_TEXT = {"content-type": "text/plain; charset=utf-8"}


class UnreachableError(LorehouseError):
    """Nothing is known to be wrong with the tokens, so a later attempt may work."""


class SlackBot:
    def __init__(
        self, workspace: Workspace, api: Api, identity: Identity, app_token: str, secret: str
    ) -> None:
        self._api = api
        self._identity = identity
        self._app_token = app_token
        self._verifier = SignatureVerifier(secret) if secret else None
        self._socket: Socket | None = None
        self._responder = Responder(workspace, api, identity)
        bot = AuthorizeResult(
            enterprise_id=identity.enterprise, team_id=identity.team, bot_user_id=identity.user
        )
        self._app = App(
            name=library_log.name,  # Bolt sets the level of the logger of this name.
            client=api.client,
            authorize=lambda: bot,  # Or Bolt would ask Slack again, and heed OAuth variables.
            logger=library_log,
            request_verification_enabled=False,  # `handle_http` checks before anything is parsed.
            # The listeners only store and queue. So an ack is quick, and means "this is on disk".
            process_before_response=True,
        )
        self._app.event(_ANYTHING)(self._on_event)  # Slack retries an event with no listener.
        self._app.block_action(_ANYTHING)(self._on_press)
        self._app.view_submission(cards.FORM)(self._on_form)
        self._app.error(self._on_error)

    def start(self) -> None:
        """Returns at once. Questions that a crash left unanswered are answered now."""
        self._responder.start()
        self._responder.reviews.start()
        if self._app_token:
            self._socket = Socket(self._app, self._app_token)
            try:
                self._socket.connect()
            except (OSError, SlackClientError) as error:
                self.stop()
                raise UnreachableError(
                    f"cannot connect to Slack ({type(error).__name__})"
                ) from None

    def stop(self) -> None:
        """Answers under way get a few seconds. The rest go to another replica or the next start."""
        self._api.stopping.set()
        if self._socket:
            self._socket.close()
        self._responder.lanes.wait(_STOP_SECONDS)

    def wait_until_idle(self, seconds: float) -> bool:
        """True once everything that was acknowledged has been dealt with."""
        return self._responder.lanes.wait(seconds)

    def health(self) -> str | None:
        """What is wrong, if anything."""
        if self._app_token and not (self._socket and self._socket.is_connected()):
            return "not connected to Slack"
        return self._responder.problem

    def handle_http(
        self, body: bytes, headers: Mapping[str, str]
    ) -> tuple[int, dict[str, str], str]:
        """An event or a button press. It writes to disk, so keep it off an event loop."""
        if not self._verifier:
            return 404, _TEXT, "Slack's signing secret is not set"
        named = {name.lower(): value for name, value in headers.items()}
        if not _is_signed(self._verifier, body, named):
            return 401, _TEXT, "invalid signature"
        try:
            request = BoltRequest(body=body.decode(), headers=dict(named))
        except (ValueError, TypeError, AttributeError):
            return 400, _TEXT, "not a request from Slack"
        response = self._app.dispatch(request)
        return response.status, response.first_headers(), response.body

    def _on_event(self, body: Json) -> None:
        if question := question_in(body, self._identity.user):
            self._responder.receive(question)

    def _on_press(self, ack: Ack, body: Json) -> None:
        if body["actions"][0]["action_id"] in cards.ACTIONS:
            self._responder.reviews.press(body)
        else:
            self._responder.press(body)
        ack()

    def _on_form(self, ack: Ack, body: Json) -> None:
        if errors := self._responder.reviews.submit(body):
            ack(response_action="errors", errors=errors)
        else:
            ack()

    def _on_error(self, error: Exception) -> None:
        log.error("A request from Slack could not be taken in", exc_info=error)


def open_bot(workspace: Workspace) -> SlackBot | None:
    """None when no token is set. Tokens that are set are checked with Slack."""
    names = workspace.settings().slack
    token, app_token = _token(names.bot_token_env, "xoxb-"), _token(names.app_token_env, "xapp-")
    secret = os.environ.get(names.signing_secret_env, "").strip()
    if not (token or app_token or secret):
        return None
    if not token:
        raise InputError(f"the Slack bot also needs ${names.bot_token_env}")
    if not (app_token or secret):
        raise InputError(
            f"the Slack bot also needs ${names.app_token_env} for Socket Mode, "
            f"or ${names.signing_secret_env} for HTTP"
        )
    api, checking = Api(token, names.api_url), names.bot_token_env
    try:
        identity = api.identity()
        if app_token:
            checking = names.app_token_env
            api.socket_url(app_token)
    except SlackError as error:
        if error.passing:
            raise UnreachableError(f"cannot reach {names.api_url} ({error.code})") from None
        raise InputError(f"Slack refused ${checking} ({error.code})") from None
    return SlackBot(workspace, api, identity, app_token, secret)


def _token(variable: str, prefix: str) -> str:
    token = os.environ.get(variable, "").strip()
    if token and not re.fullmatch(rf"{prefix}[!-~]+", token):
        raise InputError(f"${variable} must hold a Slack token that starts with {prefix}")
    return token


def _is_signed(verifier: SignatureVerifier, body: bytes, headers: dict[str, str]) -> bool:
    try:
        return verifier.is_valid_request(body, headers)
    except (ValueError, TypeError):  # A timestamp that is no number, or bytes that are no text.
        return False
