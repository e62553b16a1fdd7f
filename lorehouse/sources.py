"""Adding sources to a workspace, and removing them."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

import msgspec

from connectors.git.addresses import address_identity
from connectors.git.command import GitError
from connectors.git.mirror import delete_mirror
from connectors.git.origin import has_credentials, is_url
from connectors.git.repository import Repository, find_checkout
from connectors.repos import origin_of
from connectors.services import connector_of
from lorehouse.logins import forget_unused_logins
from warehouse.embeddings.store import VectorStore
from warehouse.errors import InputError, LorehouseError
from warehouse.permalinks import web_url
from warehouse.repos.globs import path_filter
from warehouse.search.index import update_index
from warehouse.settings import RepoSettings, SourceSettings, check_name
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace


def add_repo(
    workspace: Workspace,
    location: str,
    *,
    name: str | None = None,
    branch: str | None = None,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    token_env: str | None = None,
) -> str:
    """Add a repository that git can reach, and return its name.

    Adding a known repository again replaces its options, unless it is given another name.
    """
    if name is not None:
        check_name(name)
    location = _canonical(location)
    repo = RepoSettings(location, branch, tuple(include), tuple(exclude), token_env)
    check_variables(repo)
    path_filter(repo)
    try:
        origin_of(workspace, name or _default_name(location), repo).head()
    except GitError as error:
        raise InputError(str(error)) from None
    return _save(workspace, repo, name, _default_name(location))


def add_service(
    workspace: Workspace, settings: SourceSettings, *, name: str | None, default_name: str
) -> str:
    """Add a service that answers, and return its name. Adding it again replaces its options."""
    check_variables(settings)
    if name is not None:
        check_name(name)
    if not isinstance(settings, RepoSettings) and settings.repo:
        workspace.settings().repo(settings.repo)
    try:
        connector_of(settings).probe(settings)
    except LorehouseError as error:
        raise InputError(str(error)) from None
    return _save(workspace, settings, name, _default_name(default_name))


def repo_at(workspace: Workspace, address: str | None, name: str) -> str | None:
    """The repository with this git address, or else one of this name that has no other address."""
    repos = workspace.settings().repos
    default_branches_first = sorted(repos, key=lambda each: bool(repos[each].branch))
    found = {each: _web_address(repos[each]) for each in default_branches_first}
    wanted = _comparable(address)
    same = [each for each, other in found.items() if wanted and other == wanted]
    alike = [each for each, other in found.items() if each == name and not (wanted and other)]
    return next(iter(same or alike), None)


def _web_address(repo: RepoSettings) -> str | None:
    if is_url(repo.location):
        return _comparable(repo.location)
    try:
        return _comparable(Repository(Path(repo.location)).remote_url())
    except (LorehouseError, OSError):
        return None


def _comparable(address: str | None) -> str | None:
    """The same for a repository's https and ssh addresses. A `file:` URL is only a path."""
    if not address or not is_url(address) or address.startswith("file:"):
        return None
    return address_identity(web_url(address) or address)


def _save(workspace: Workspace, source: SourceSettings, name: str | None, default: str) -> str:
    with workspace.editing_settings() as document:
        known = workspace.settings().sources
        identity = (source.kind, source.location)
        same = [each for each, other in known.items() if (other.kind, other.location) == identity]
        name = name or (same[0] if same else _unused(default, known))
        if name not in same and name.lower() in map(str.lower, known):
            raise InputError(f"another source is already named {name!r}: choose another --name")
        document.setdefault("sources", {})[name] = msgspec.json.decode(msgspec.json.encode(source))
    return name


def check_variables(source: SourceSettings) -> None:
    for field, value in msgspec.structs.asdict(source).items():
        names_variable = field.endswith("_env") and value is not None
        if names_variable and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", value):
            option = f"--{field.replace('_', '-')}"
            raise InputError(f"{option} takes a variable's name in capitals, not the token itself")


def remove_source(workspace: Workspace, name: str) -> None:
    """Forget a source and all that was stored for it. Its repository and memory stay."""
    workspace.settings().source(name)
    with SourceStore(workspace, name).lock():
        discard_stored(workspace, name)
        # The settings go last, so that an interrupted removal can be run again.
        with workspace.editing_settings() as document:
            document["sources"].pop(name, None)
    forget_unused_logins(workspace)


def discard_stored(workspace: Workspace, name: str) -> None:
    """The caller holds the source's lock."""
    from warehouse.findings.upkeep import forget_findings
    from warehouse.repos.crossing import update_cross_links  # Adding does without pyarrow.

    SourceStore(workspace, name).delete()
    vectors = VectorStore(workspace, name)
    with vectors.lock():
        vectors.delete()
    forget_findings(workspace, name)
    update_index(workspace, name)
    update_cross_links(workspace)
    delete_mirror(workspace.mirror_dir(name))


def _canonical(location: str) -> str:
    if has_credentials(location):
        raise InputError("the URL holds a password or token: leave it out and use --token-env")
    if is_url(location):
        return location.rstrip("/")
    path = Path(location).expanduser().resolve()
    if not location or not path.is_dir():
        raise InputError(f"{location!r} is neither a folder nor a git URL")
    checkout = find_checkout(path)
    if checkout and checkout.root != path:
        raise InputError(
            f"{path} is inside the repository {checkout.root}: add that, with --include"
        )
    return str(checkout.main_root if checkout else path)


def _default_name(location: str) -> str:
    last = re.split(r"[/:]", location.removesuffix("/.git"))[-1].removesuffix(".git")
    return re.sub(r"[^A-Za-z0-9._-]+", "-", last).strip("._-")[:90] or "repo"


def _unused(name: str, known: Iterable[str]) -> str:
    taken = {each.lower() for each in known}  # Some file systems ignore case.
    candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in candidates if each.lower() not in taken)
