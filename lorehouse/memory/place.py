"""Whose memory an operation is about, and which state of the code."""

from dataclasses import dataclass
from pathlib import Path

from connectors.git.repository import Checkout
from lorehouse.here import find_here
from warehouse.errors import InputError
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Place:
    """With a checkout, the code is its working tree. Without, it is the indexed commit."""

    workspace: Workspace
    repo: str
    checkout: Checkout | None = None


def find_place(workspace: Workspace, repo: str | None, folder: Path) -> Place:
    """The repository named, else the one that `folder` is in, else the only one."""
    settings, here = workspace.settings(), find_here(workspace, folder)
    if here and here.source and repo in (None, here.source):
        return Place(workspace, here.source, here.checkout)
    if repo is not None:
        settings.repo(repo)
        return Place(workspace, repo)
    if here:
        raise InputError("this checkout is not a source: add it with `lorehouse add repo .`")
    if len(settings.repos) != 1:
        raise InputError("run this inside a checkout, or name the repository")
    return Place(workspace, next(iter(settings.repos)))
