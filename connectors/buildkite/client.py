"""Buildkite's REST API: its limits, refusals and paths."""

from connectors.http.client import Service
from connectors.http.limits import Quota, RateLimits
from warehouse.settings.buildkite import BuildkiteSettings

BUILDKITE = Service(
    "Buildkite",
    RateLimits(
        (
            Quota("ratelimit-remaining", "ratelimit-reset", is_epoch=False),
            Quota("ratelimit-user-remaining", "ratelimit-user-reset", is_epoch=False),
        )
    ),
    hints={
        401: "check the token in {token}",
        403: "the token in {token} needs read_builds, read_build_logs and read_artifacts",
        404: "check the name, and that the token in {token} may see the organisation",
    },
    headers={"Accept": "application/json"},
)


def builds_path(settings: BuildkiteSettings) -> str:
    organisation, pipeline = settings.location.split("/")
    return f"organizations/{organisation}/pipelines/{pipeline}/builds"
