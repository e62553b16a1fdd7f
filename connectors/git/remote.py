"""Talk to a repository by its URL."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from connectors.git import command
from connectors.git.command import TOKEN_VARIABLE, failure, one_line
from warehouse.errors import InputError

LIST_TIMEOUT_SECONDS = 60
FETCH_TIMEOUT_SECONDS = 3600

_SCHEMES = ("https", "http", "ssh", "git", "file", "git+ssh", "ssh+git")
_STALL_LIMITS = ("-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120")
_BATCH_SSH = "ssh -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=30"
# Whichever repository we happen to run in has no say in how we reach another.
_NO_REPOSITORY = f"--git-dir={os.devnull}"
_USER_VARIABLE = "LOREHOUSE_GIT_USER"
_TOKEN_HELPER = (
    r'!answer() { printf "username=%s\npassword=%s\n" '
    f'"${_USER_VARIABLE}" "${TOKEN_VARIABLE}"; }}; answer'
)


@dataclass(frozen=True, slots=True)
class Remote:
    url: str = field(repr=False)
    token: str | None = field(default=None, repr=False)

    def refs(self, *, branches_only: bool) -> dict[str, str]:
        """Map HEAD and each branch to its commit, and "ref: HEAD" to the default branch's ref."""
        # With --heads the server leaves out its tags and pull requests, but also HEAD.
        option = "--heads" if branches_only else "--symref"
        words = [_NO_REPOSITORY, "ls-remote", option, "--", self.url, "HEAD", "refs/heads/*"]
        refs = {}
        for line in filter(None, self._run(words, LIST_TIMEOUT_SECONDS).split("\n")):
            target, _, name = line.partition("\t")
            if target.startswith("ref: "):
                refs[f"ref: {name}"] = target.removeprefix("ref: ")
            else:
                refs[name] = target
        return refs

    def fetch(self, refspec: str, into: Path) -> None:
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--update-shallow")
        words = [f"--git-dir={into}", "fetch", *options, "--no-write-fetch-head"]
        self._run([*words, "--", self.url, refspec], FETCH_TIMEOUT_SECONDS)

    def _run(self, words: list[str], timeout: float) -> str:
        scheme = self._scheme()
        settings, variables = self._credentials() if scheme.startswith("http") else ([], {})
        variables["GIT_ALLOW_PROTOCOL"] = ":".join(_SCHEMES)
        if scheme != "file" and not _has_own_ssh_command():
            variables["GIT_SSH_COMMAND"] = _BATCH_SSH
        outcome = command.run(
            [*_STALL_LIMITS, *settings, *words], variables=variables, timeout=timeout, tethered=True
        )
        if outcome.status != 0:
            raise failure(f"fetch {self.url}", outcome)
        return outcome.text

    def _scheme(self) -> str:
        scheme, separator, _ = self.url.partition("://")
        if not separator:
            scheme = "helper" if self.url.partition(":")[2].startswith(":") else "ssh"
        if scheme not in _SCHEMES or self.url.startswith("-") or not self.url.isprintable():
            raise InputError(one_line(f"{self.url} is not an https, http, ssh, git or file URL"))
        return scheme

    def _credentials(self) -> tuple[list[str], dict[str, str]]:
        """Offer the token through a credential helper for this URL's origin alone.

        Unlike an extra header, a helper is not consulted for a host that we are redirected to.
        """
        token = (self.token or "").strip()
        if not token:
            return [], {}
        try:
            parts = urlsplit(self.url)
        except ValueError:
            raise InputError(one_line(f"{self.url} is not a valid URL")) from None
        host = parts.netloc.rpartition("@")[2]
        # Personal tokens work with any name. GitLab's OAuth and GitHub's app tokens need these.
        user = unquote(parts.username or ("oauth2" if "gitlab" in host else "x-access-token"))
        if not host or "=" in host or "*" in host or not user.isprintable():
            raise InputError(one_line(f"{self.url} is not a valid URL"))
        if not token.isprintable():
            raise InputError(one_line(f"The token for {self.url} holds a control character"))
        settings = [
            *("-c", "credential.helper="),  # The user's helpers would save the token to disk.
            *("-c", f"credential.{parts.scheme}://{host}.helper={_TOKEN_HELPER}"),
        ]
        return settings, {_USER_VARIABLE: user, TOKEN_VARIABLE: token}


def _has_own_ssh_command() -> bool:
    if os.environ.get("GIT_SSH_COMMAND") or os.environ.get("GIT_SSH"):
        return True
    return command.run([_NO_REPOSITORY, "config", "--get", "core.sshCommand"]).status == 0
