"""From a brief to the work that it asks for."""

from collections.abc import Sequence

from lorehouse.fixing.model import Task
from warehouse.triage.brief import Brief
from warehouse.triage.brief_text import markdown
from warehouse.triage.model import Issue


def task_of(issue: Issue, brief: Brief, visible: Sequence[str] | None = None) -> Task:
    return Task(issue, brief.repo, brief.commit, markdown(brief), visible)
