"""Who reads the folder: a service account, or a user who logged in.

Google's default credentials are never used, since looking for them probes a metadata address.
"""

import os
import sys
import threading
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Any, TypeVar

import httplib2  # type: ignore[import-untyped]
import msgspec
from google.auth.exceptions import RefreshError, TransportError
from google.oauth2 import credentials, service_account
from google_auth_httplib2 import Request  # type: ignore[import-untyped]

from connectors.http.errors import ServiceError, UnavailableError
from warehouse.disk import write_atomically
from warehouse.errors import InputError
from warehouse.settings.drive import DriveSettings

T = TypeVar("T")

SCOPE = "https://www.googleapis.com/auth/drive.readonly"
TIMEOUT_SECONDS = 60

_LOGIN_SECONDS = 600
_LOG_IN_AGAIN = "run `lorehouse add drive` again with --login"


class _Login(msgspec.Struct):
    client_id: str
    client_secret: str
    refresh_token: str
    token_uri: str


class Account:
    """Hands out access tokens, to any thread."""

    def __init__(self, settings: DriveSettings) -> None:
        self._lock = threading.Lock()
        self._credentials: Any
        self.address: str | None = None  # Only Drive knows a user's.
        if settings.login_file:
            self._credentials = _user(Path(settings.login_file))
            self.remedy = _LOG_IN_AGAIN
        else:
            self._credentials = _service_account(settings.key_env)
            self.address = self._credentials.service_account_email
            self.remedy = f"check the key in ${settings.key_env}, and this machine's clock"

    def token(self, refused: str | None = None) -> str:
        with self._lock:
            if not self._credentials.valid or self._credentials.token == refused:
                self._refresh()
            return str(self._credentials.token)

    def _refresh(self) -> None:
        # The library's messages can repeat what was sent, so none is passed on.
        try:
            with closing(httplib2.Http(timeout=TIMEOUT_SECONDS)) as http:
                self._credentials.refresh(Request(http))
        except (TransportError, OSError):
            raise UnavailableError("Google's sign-in could not be reached") from None
        except RefreshError as error:
            if error.retryable:
                raise UnavailableError("Google's sign-in is unavailable") from None
            raise ServiceError(f"Google refused the credentials: {self.remedy}") from None


def log_in(client_file: Path, login_file: Path, port: int = 0) -> None:
    """Ask for the user's consent in a browser, and keep the refresh token in `login_file`."""
    from google_auth_oauthlib.flow import InstalledAppFlow  # type: ignore[import-untyped]

    wanted = f"{client_file} should be the JSON of an OAuth client of the type Desktop app"
    client = _decoded(client_file, dict[str, dict[str, Any]], wanted)
    try:
        flow = InstalledAppFlow.from_client_config(client, [SCOPE])
    except ValueError:
        raise InputError(wanted) from None
    try:
        with redirect_stdout(sys.stderr):
            granted = flow.run_local_server(
                host="127.0.0.1",
                port=port,
                open_browser=_has_browser(),
                timeout_seconds=_LOGIN_SECONDS,
                authorization_prompt_message="To let lorehouse read Drive, open {url}",
                prompt="consent",  # Otherwise only the first login gets a refresh token.
            )
    except Exception as error:  # The flow's failures have no common base.
        raise InputError(f"the login did not complete ({type(error).__name__})") from None
    if not granted.refresh_token:
        raise InputError("Google gave no refresh token, so the login would not last")
    login = _Login(*(getattr(granted, field) for field in _Login.__struct_fields__))
    login_file.parent.mkdir(parents=True, exist_ok=True)
    login_file.parent.chmod(0o700)  # Covers the file until it has its own mode.
    write_atomically(login_file, msgspec.json.encode(login))
    login_file.chmod(0o600)


def _has_browser() -> bool:
    import webbrowser

    try:
        webbrowser.get()
    except webbrowser.Error:
        return False
    return True


def _user(login_file: Path) -> Any:
    login = _decoded(login_file, _Login, f"{login_file} holds no login: {_LOG_IN_AGAIN}")
    return credentials.Credentials(None, **msgspec.structs.asdict(login))  # type: ignore[no-untyped-call]


def _service_account(variable: str) -> Any:
    wanted = f"${variable} should hold a service account's JSON key, or the path of its file"
    if not (value := os.environ.get(variable, "").strip()):
        raise InputError(f"{wanted}, but is not set (to read as a user, add it with --login)")
    key = _decoded(value if value.startswith("{") else Path(value), dict[str, Any], wanted)
    try:
        return service_account.Credentials.from_service_account_info(key, scopes=[SCOPE])  # type: ignore[no-untyped-call]
    except (ValueError, TypeError):
        reason = "but that JSON is no such key (an OAuth client goes with --login)"
        raise InputError(f"{wanted}, {reason}") from None


def _decoded(source: Path | str, shape: type[T], complaint: str) -> T:
    try:
        text = source if isinstance(source, str) else source.expanduser().read_text("utf-8-sig")
        return msgspec.json.decode(text, type=shape)
    except OSError as error:  # Without its path, which may be a mangled key.
        raise InputError(f"{complaint} ({error.strerror})") from None
    except (ValueError, RuntimeError, msgspec.DecodeError):
        raise InputError(complaint) from None
