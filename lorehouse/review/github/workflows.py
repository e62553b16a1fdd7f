"""Which repository and pull request a command means, here or in GitHub Actions."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lorehouse.ci.bases import read_event
from lorehouse.fixing.publishing import github_of
from lorehouse.memory.place import Place
from lorehouse.review.github.events import pull_number
from lorehouse.review.github.target import Target
from warehouse.errors import InputError
from warehouse.settings.github import GitHubSettings


def find_target(place: Place, variables: Mapping[str, str], login: str | None = None) -> Target:
    """The source that is about the repository; else the workflow's, or its remote's."""
    sources = place.workspace.settings().sources.values()
    settings = next(
        (x for x in sources if isinstance(x, GitHubSettings) and x.repo == place.repo), None
    )
    settings = settings or _of_workflow(variables) or github_of(place.workspace, place.repo)
    if not settings:
        raise InputError(
            f"{place.repo} has no GitHub repository: "
            f"run `lorehouse add github OWNER/NAME --repo {place.repo}`"
        )
    if login:
        settings = replace(settings, review=replace(settings.review, login=login))
    return Target(Place(place.workspace, place.repo), settings)


def pull_of_workflow(target: Target, variables: Mapping[str, str]) -> int | None:
    """From the event, since the checkout may be a merge commit or the default branch."""
    if not (workflow := _of_workflow(variables)):
        raise InputError("outside GitHub Actions, give the pull request's number")
    if workflow.location.lower() != target.settings.location.lower():
        raise InputError(
            f"this workflow is of {workflow.location}, not {target.settings.location}: "
            "give the pull request's number"
        )
    if not isinstance(event := read_event(variables.get("GITHUB_EVENT_PATH")), dict):
        raise InputError("$GITHUB_EVENT_PATH holds no event: give the pull request's number")
    return pull_number(event)


def add_to_job_summary(variables: Mapping[str, str], text: str) -> None:
    """Which even a read-only token can write."""
    if path := variables.get("GITHUB_STEP_SUMMARY"):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(f"{text}\n")


def _of_workflow(variables: Mapping[str, str]) -> GitHubSettings | None:
    if variables.get("GITHUB_ACTIONS") != "true":
        return None
    given = {"location": variables.get("GITHUB_REPOSITORY")}
    if url := variables.get("GITHUB_API_URL"):
        given["api_url"] = url
    try:
        return msgspec.convert(given, GitHubSettings)
    except msgspec.ValidationError:
        raise InputError("$GITHUB_REPOSITORY should be OWNER/NAME") from None
