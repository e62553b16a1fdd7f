"""Links to lines of a file, at a fixed commit, on GitHub or GitLab."""

import re
from urllib.parse import quote, unquote, urlsplit

_SCP_LIKE = re.compile(r"(?:[^/]*@)?(?P<host>[^/:@]+):(?!//)(?P<path>.+)")
_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")
_SSH_GATEWAYS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_SSH_ALIAS = re.compile(r"(git(?:hub|lab)\.com)[-_][\w-]+")  # As in "github.com-work".
# Hosts show these rendered, without line anchors, unless asked for the plain text.
_RENDERED = (
    *(".md", ".markdown", ".mdown", ".mkd", ".mkdn", ".mdx", ".rmd", ".rst", ".rest"),
    *(".adoc", ".asciidoc", ".org", ".textile", ".rdoc", ".pod", ".creole", ".mediawiki", ".wiki"),
    *(".csv", ".tsv", ".ipynb", ".svg", ".geojson"),
)


def web_url(remote: str) -> str | None:
    """The project's web address, without credentials; None if the host is not a known kind."""
    remote = remote.strip()
    if scp := _SCP_LIKE.fullmatch(remote):
        remote = f"ssh://{scp['host']}/{scp['path']}"
    try:
        parts = urlsplit(remote)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return None
    project = quote(unquote(parts.path), errors="replace").strip("/").removesuffix(".git")
    if _forge(host) is None or "/" not in project:
        return None
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{host}{f':{port}' if port else ''}/{project}"
    if parts.scheme in ("ssh", "git", "git+ssh", "ssh+git"):
        alias = _SSH_ALIAS.fullmatch(host)
        host = alias[1] if alias else _SSH_GATEWAYS.get(host, host)
        # A name with no dot is a nickname from the user's ssh settings, unknown to a browser.
        return f"https://{host}/{project}" if "." in host else None
    return None


def permalink(
    web_url: str | None, commit: str, path: str, start_line: int, end_line: int
) -> str | None:
    if web_url is None:
        return None
    query = "?plain=1" if path.lower().endswith(_RENDERED) else ""
    file = f"{commit}/{_quote_path(path)}{query}"
    if _forge(urlsplit(web_url).hostname or "") == "gitlab":
        page, through = f"{web_url}/-/blob/{file}", f"-{end_line}"
    else:
        page, through = f"{web_url}/blob/{file}", f"-L{end_line}"
    return f"{page}#L{start_line}{through if end_line > start_line else ''}"


def commit_url(web_url: str | None, commit: str) -> str | None:
    return web_url and f"{web_url}/commit/{commit}"


def _forge(host: str) -> str | None:
    if host.endswith(".ghe.com"):
        return "github"
    named = re.search("github|gitlab", host)
    return named[0] if named else None


def _quote_path(path: str) -> str:
    """Quote the name that git holds, in which each \\xNN of ours is one byte."""
    return quote(_ESCAPED_BYTE.sub(lambda escape: bytes([int(escape[1], 16)]), path.encode()))
