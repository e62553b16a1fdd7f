"""What the API needs from the service around it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from warehouse.settings.serve import ServeSettings
from warehouse.workspace import Workspace

State = Literal["ok", "starting", "down"]  # From best to worst.
Role = Literal["leader", "follower"]
SlackEvents = Callable[[bytes, Mapping[str, str]], tuple[int, dict[str, str], str]]


@dataclass(frozen=True, slots=True)
class PartHealth:
    state: State
    restarts: int = 0
    problem: str | None = None  # The present one, or what caused the last restart.


@dataclass(frozen=True, slots=True)
class Backend:
    workspace: Workspace
    needs_tokens: bool
    request_sync: Callable[[str], None]
    health: Callable[[], dict[str, PartHealth]]
    slack_events: SlackEvents | None = None
    role: Callable[[], Role] = lambda: "leader"
    settings: ServeSettings = field(default_factory=ServeSettings)  # As they were at the start.
