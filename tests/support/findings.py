"""Repositories whose commits and syncs happen on chosen days, without Dagster."""

import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from lorehouse.findings.listing import list_findings
from tests.support import git
from tests.support.crashes import index
from warehouse import workers
from warehouse.findings import builds
from warehouse.findings.clocks import DAY
from warehouse.repos.crossing import update_cross_links
from warehouse.store.source import SourceStore

UNUSED = "def _unused():\n    return 1\n"
BODY = """\
def {}(rows):
    total = 0
    for row in rows:
        if row.is_paid and not row.is_refunded:
            total += row.price * row.count - row.discount
        elif row.is_refunded:
            total -= row.fee + row.postage
    return round(total / 100, 2)
"""


def parse_in_this_process(patch):
    """Starting workers is most of what a small sync costs."""
    patch.setattr(workers, "start_pool", lambda size: ThreadPoolExecutor(1))
    patch.setattr(workers, "_run_batch", lambda work, batch, _: [*map(work, batch)])


class Team:
    def __init__(self, workspace, folder, patch):
        self.workspace, self._folder, self._patch, self.repos = workspace, folder, patch, {}
        parse_in_this_process(patch)

    def commit(self, files, name="shop", days_ago=0):
        if name not in self.repos:
            self.repos[name] = git.Repo(self._folder / name)
        date = f"{int(time.time() - days_ago * DAY)} +0000"
        self._patch.setitem(git._ISOLATION, "GIT_COMMITTER_DATE", date)
        return self.repos[name].commit(files)

    def push(self, files, name="shop", days_ago=0):
        commit = self.commit(files, name, days_ago)
        index(self.workspace, self.repos[name].path)
        update_cross_links(self.workspace)
        builds.note_sync(SourceStore(self.workspace, name))
        return commit

    def wait(self, days):
        """Later syncs that find nothing new happen then."""
        self._patch.setattr(builds, "time", SimpleNamespace(time=lambda: time.time() + days * DAY))

    def listed(self, *rules, **options):
        found = list_findings(self.workspace, rules=rules, **options)
        assert not found.failures
        return [each.finding for each in found.findings]

    def dead(self, **options):
        return [each.symbol.rpartition("#")[2] for each in self.listed("dead-code", **options)]
