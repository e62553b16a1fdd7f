"""What `dagster dev` loads."""

from pipelines.jobs import build_definitions
from warehouse.workspace import Workspace

defs = build_definitions(Workspace.from_environment())
