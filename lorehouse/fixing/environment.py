"""The variables that an agent or a test gets: a short list, and none of lorehouse's secrets."""

import os
from collections.abc import Iterable

from connectors.models.protocols import PROTOCOLS
from warehouse.errors import InputError
from warehouse.scrubbing import scrub, secret_variables
from warehouse.settings import Settings
from warehouse.text.redaction import MARK

_HARMLESS = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("JAVA_HOME", "GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "NODE_EXTRA_CA_CERTS"),
)
_FIXED = {
    "CI": "1",  # Runners neither watch nor ask.
    "LOREHOUSE_AGENT": "fix",  # What it saves to memory is only a suggestion.
    "NO_COLOR": "1",
    "GIT_TERMINAL_PROMPT": "0",
    # Python trusts bytecode by size and second, which a file with and without a fix can share.
    "PYTHONDONTWRITEBYTECODE": "1",
}
_ALWAYS_OURS = ("GITHUB_TOKEN", "LOREHOUSE_TOKEN", "LOREHOUSE_GIT_TOKEN")
_SHORTEST_SECRET = 8


class Environment:
    def __init__(self, settings: Settings, agents_own: Iterable[str] = ()) -> None:
        """`agents_own` are the variables in which a preset's agent looks for its key."""
        fix = settings.fix
        self._ours = {*_ALWAYS_OURS, *secret_variables(settings)}
        if (model := settings.model) and not (model.url or model.api_key_env):
            self._ours.add(PROTOCOLS[model.api].vendor_key_env)
        if listed := self._ours.intersection([*fix.agent_variables, *fix.test_variables]):
            raise InputError(
                f"${min(listed)} is one of lorehouse's secrets, so [fix] cannot pass it on: "
                "give the agent a key of its own, in another variable"
            )
        self.tests = self._passed([*_HARMLESS, *fix.test_variables]) | _FIXED
        self.agent = self._passed([*agents_own, *fix.agent_variables]) | self.tests
        named = [*self._ours, *agents_own, *fix.agent_variables, *fix.test_variables]
        self._secrets = _values(each for each in named if each in self._ours or _is_key(each))

    def scrubbed(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MARK)
        return scrub(text)

    def holds_secret(self, text: str) -> bool:
        return any(secret in text for secret in self._secrets)

    def _passed(self, names: Iterable[str]) -> dict[str, str]:
        return {x: os.environ[x] for x in names if x in os.environ and x not in self._ours}


def _is_key(name: str) -> bool:
    return any(word in name.upper() for word in ("KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL"))


def _values(names: Iterable[str]) -> list[str]:
    values = {os.environ.get(name, "").strip() for name in names}
    return sorted((x for x in values if len(x) >= _SHORTEST_SECRET), key=len, reverse=True)
