import os
import signal
import socket
import subprocess
import sys

import pytest

from lorehouse.service.supervisor import READY_VARIABLE, Child, stop_children
from tests.support.serving import wait_until_gone
from tests.support.waiting import until

# Its own child ignores SIGTERM, as a busy run worker may.
SCRIPT = f"(trap '' TERM; exec sleep 600) & echo $$ $! > pids; touch ${READY_VARIABLE}; wait"
SUPERVISOR = """
import os, pathlib, sys, time
from lorehouse.service.supervisor import Child
Child("c", ["sh", "-c", sys.argv[1]], pathlib.Path.cwd(), os.environ).start()
time.sleep(600)
"""


def family(folder):
    until((folder / "c.ready").exists)
    return [int(pid) for pid in (folder / "pids").read_text().split()]


def test_a_dead_child_is_replaced_and_its_own_children_end(tmp_path):
    child = Child("c", ["sh", "-c", SCRIPT], tmp_path, os.environ)
    assert child.health().state == "starting"
    child.start()
    try:
        first = family(tmp_path)
        os.kill(first[0], signal.SIGKILL)
        until(lambda: child.health().restarts)
        wait_until_gone(first)
        second = family(tmp_path)
        assert child.health().state == "ok"
        assert "signal 9" in child.health().problem
    finally:
        stop_children([child])
    wait_until_gone(second)


def test_what_a_child_prints_is_scrubbed(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame")
    script = 'printf "\\377 sent $SHOP_TOKEN" >&2; echo " and ended"; exec sleep 600'
    child = Child("c", ["sh", "-c", script], tmp_path, os.environ)
    child.start()
    try:
        until(lambda: child.log_file.exists() and child.log_file.read_text())
    finally:
        stop_children([child])
    assert child.log_file.read_text() == "\ufffd sent [REDACTED] and ended\n"


def test_nothing_outlives_a_killed_supervisor(tmp_path):
    with subprocess.Popen([sys.executable, "-c", SUPERVISOR, SCRIPT], cwd=tmp_path) as supervisor:
        try:
            pids = family(tmp_path)
        finally:
            supervisor.kill()
    wait_until_gone(pids)


@pytest.mark.parametrize(("busy", "free"), [("--port", "--ui-port"), ("--ui-port", "--port")])
def test_a_busy_port_is_one_line(cli, busy, free):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli.run("serve", busy, port, free, 0)
    assert result.error == f"error: port {port} is in use: choose another with {busy}"


def test_another_address_is_refused_without_tokens(cli):
    result = cli.run("serve", "--host", "0.0.0.0")
    assert result.code == 2
    assert "lorehouse token create" in result.error
