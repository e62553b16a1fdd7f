"""Taking over, with no Dagster. `test_end_to_end` has the real thing."""

import socket
from contextlib import ExitStack, contextmanager

from lorehouse.service import leading
from lorehouse.service.leading import Replica
from lorehouse.service.listening import url_of
from lorehouse.service.orchestrator import Orchestrator
from tests.support.waiting import until


def test_a_takeover_outlasts_broken_settings_and_a_busy_port(workspace, monkeypatch):
    @contextmanager
    def childless(workspace, ui, lock):
        workspace.settings()
        yield Orchestrator(workspace, [], url_of(ui))

    monkeypatch.setattr(leading, "running_dagster", childless)
    monkeypatch.setattr(leading, "_RETRY_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as taken, ExitStack() as first_runs:
        first, second = Replica(workspace, 0), Replica(workspace, taken.getsockname()[1])
        first_runs.enter_context(first.running())
        with second.running():
            assert (first.role(), second.role(), second.health()) == ("leader", "follower", {})
            workspace.settings_file.write_text("[broken")
            first_runs.close()
            until(second.health)
            assert "lorehouse.toml" in second.health()["takeover"].problem

            workspace.settings_file.write_text("")
            until(lambda: second.role() == "leader")
            assert second.health() == {} and second.dagster.ui_url != url_of(taken)
