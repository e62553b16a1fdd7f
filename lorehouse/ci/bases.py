"""Finds what a change is to be compared with, from the variables that CI services set."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectors.git.repository import Repository
from warehouse.errors import InputError


@dataclass(frozen=True, slots=True)
class Base:
    revision: str | None  # None if every test is to run.
    reason: str


def find_base(repository: Repository, variables: Mapping[str, str]) -> Base:
    if variables.get("BUILDKITE") == "true":
        wanted = _buildkite(variables)
    elif variables.get("GITHUB_ACTIONS") == "true":
        wanted = _github(variables)
    else:
        return _default_branch(repository)
    if not wanted.revision:
        return wanted
    # A CI checkout's local branches may be absent, or left from an earlier job.
    for revision in (f"origin/{wanted.revision}", wanted.revision):
        if repository.resolve(revision):
            return Base(revision, wanted.reason)
    return Base(None, f"{wanted.revision}, {wanted.reason}, is not in this clone: fetch it")


def _buildkite(variables: Mapping[str, str]) -> Base:
    if commit := variables.get("BUILDKITE_MERGE_QUEUE_BASE_COMMIT"):
        return Base(commit, "the merge queue's base")
    is_pull = variables.get("BUILDKITE_PULL_REQUEST", "false") not in ("false", "")
    if is_pull and (branch := variables.get("BUILDKITE_PULL_REQUEST_BASE_BRANCH")):
        return Base(branch, "the pull request's base")
    branch = None if variables.get("BUILDKITE_TAG") else variables.get("BUILDKITE_BRANCH")
    return _pushed(branch, variables.get("BUILDKITE_PIPELINE_DEFAULT_BRANCH"))


def _github(variables: Mapping[str, str]) -> Base:
    if branch := variables.get("GITHUB_BASE_REF"):
        return Base(branch, "the pull request's base")
    event = read_event(variables.get("GITHUB_EVENT_PATH"))
    if commit := _field(event, "merge_group", "base_sha"):
        return Base(commit, "the merge queue's base")
    branch = None if variables.get("GITHUB_REF_TYPE") == "tag" else variables.get("GITHUB_REF_NAME")
    return _pushed(branch, _field(event, "repository", "default_branch"))


def _pushed(branch: str | None, default: str | None) -> Base:
    """Compared with itself, the default branch would select nothing."""
    if not branch or not default:
        return Base(None, "this build is of no pull request or branch")
    if branch == default:
        return Base(None, f"this build is of the default branch, {default}")
    return Base(default, "the default branch")


def _default_branch(repository: Repository) -> Base:
    for revision in ("origin/HEAD", "origin/main", "origin/master", "main", "master"):
        if repository.resolve(revision):
            return Base(revision, "the default branch")
    raise InputError("there is no main or master branch to compare with: give --base")


def read_event(path: str | None) -> Any:
    try:
        return json.loads(Path(path).read_bytes()) if path else None
    except (OSError, ValueError):
        return None


def _field(event: Any, *keys: str) -> str | None:
    for key in keys:
        event = event.get(key) if isinstance(event, dict) else None
    return event if isinstance(event, str) else None
