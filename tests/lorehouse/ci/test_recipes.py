"""Runs the text of docs/ci.md against the real API, with stand-ins for the agent and runner."""

import json
import re
import socket
import subprocess

import pytest
import yaml
from starlette.responses import HTMLResponse

from tests.support.api import api_client, listening
from tests.support.cli import ROOT
from tests.support.git import Repo, git
from tests.support.selecting import BROKEN_CART, COMMENTED_CART, indexed_project, outside_ci
from warehouse.tokens import create_token

BLOCKS = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
STAND_INS = {
    "buildkite-agent": 'echo "$*" >>"$OUT/agent"; cat >"$OUT/$1"',
    "pytest": 'echo "$*" >>"$OUT/ran"',
}


def recipe(name):
    [text] = (each for each in BLOCKS if re.search(f"^# {re.escape(name)}", each, re.MULTILINE))
    return text


class Machine:
    """A CI machine with its own clone. Each build returns the arguments of each run of pytest."""

    def __init__(self, folder, origin, variables):
        git(folder, "clone", "--quiet", "--branch=main", f"file://{origin.path}", "clone")
        self.clone, self.out = Repo(folder / "clone"), folder / "out"
        (folder / "bin").mkdir()
        self.out.mkdir()
        for name, text in STAND_INS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
            (folder / "bin" / name).chmod(0o755)
        scripts = (".ci/select-tests", ".buildkite/upload-tests")
        self.clone.write({".git/info/exclude": "\n".join(scripts)})
        self.clone.write({name: recipe(name) for name in scripts})
        self.variables = outside_ci() | variables | {"OUT": str(self.out), "no_proxy": "*"}
        self.variables["PATH"] = f"{folder / 'bin'}:{self.variables['PATH']}"

    def buildkite(self, **variables):
        variables = {
            "BUILDKITE_BRANCH": "change",
            "BUILDKITE_PULL_REQUEST_BASE_BRANCH": "main",
            "BUILDKITE_PIPELINE_DEFAULT_BRANCH": "main",
        } | variables
        self._clear()
        [first] = yaml.safe_load(recipe(".buildkite/pipeline.yml"))["steps"]
        self._shell(first["command"], variables)
        if uploaded := self.read("pipeline"):
            assert "pipeline upload --no-interpolation" in self.read("agent")
            for step in yaml.safe_load(uploaded)["steps"]:
                self._shell(step["command"], step["env"])
        return self.read("ran").splitlines()

    def github(self, **variables):
        variables = {
            "GITHUB_BASE_REF": "main",
            "DEFAULT_BRANCH": "main",
            "RUNNER_TEMP": str(self.out),
            "GITHUB_STEP_SUMMARY": str(self.out / "summary"),
        } | variables
        self._clear()
        for step in yaml.safe_load(recipe(".github/workflows"))["jobs"]["tests"]["steps"][1:]:
            assert "${{" not in step["run"]  # That would paste a branch's name into the shell.
            self._shell(step["run"], variables)
        return self.read("ran").splitlines()

    def read(self, name):
        return (self.out / name).read_text() if (self.out / name).exists() else ""

    def _clear(self):
        for file in self.out.iterdir():
            file.unlink()

    def _shell(self, script, variables):
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.clone.path,
            env=self.variables | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr


@pytest.fixture
def machine(workspace, tmp_path):
    origin = indexed_project(workspace, tmp_path / "shop")
    token = create_token(workspace, "ci", ["shop"])
    with listening(api_client(workspace, needs_tokens=True).app) as url:
        yield Machine(tmp_path, origin, {"LOREHOUSE_URL": url, "LOREHOUSE_TOKEN": token})


def files_in(runs):
    return sorted(word.partition("::")[0] for run in runs for word in run.split())


def test_the_recipes_run_what_is_affected_and_report_it(machine):
    machine.clone.commit(COMMENTED_CART)
    assert machine.buildkite() == []
    assert "no test has to run" in machine.read("annotate")
    assert machine.github() == []

    machine.clone.commit(BROKEN_CART)
    assert files_in(machine.buildkite()) == ["tests/test_cart.py"]
    assert "1 selected" in machine.read("annotate")
    assert files_in(machine.github()) == ["tests/test_cart.py"]
    assert "cart.py" in machine.read("summary")
    base = machine.clone.git("rev-parse", "origin/main")
    queued = machine.github(GITHUB_BASE_REF="", GITHUB_REF_NAME="main", MERGE_QUEUE_BASE=base)
    assert files_in(queued) == ["tests/test_cart.py"]

    machine.clone.commit({"poetry.lock": "new"})
    assert sorted(machine.buildkite()) == [f"--ignore=tests/test_{x}.py" for x in ("cart", "post")]


def test_a_tests_name_stays_data(machine):
    name = "tests/odd/test_$(touch made)'\"`|<img src=x>[a](b)\nrun: @all.py"
    machine.clone.commit({name: "def test_it():\n    pass\n"})
    assert machine.buildkite() == machine.github() == ["tests/odd"]
    assert not (machine.clone.path / "made").exists()
    rows = [line for line in machine.read("summary").splitlines() if "<code>" in line]
    assert rows and not re.search(r"<img|\]\(|`|@", json.dumps(rows))


def test_whatever_fails_every_test_runs(machine):
    machine.clone.commit(COMMENTED_CART)
    with socket.socket() as closed, listening(HTMLResponse("Please sign in")) as proxy:
        closed.bind(("127.0.0.1", 0))
        for trouble in (
            {"LOREHOUSE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"},
            {"LOREHOUSE_URL": proxy},
            {"LOREHOUSE_TOKEN": "revoked"},
        ):
            assert machine.buildkite(**trouble) == [""], trouble
            assert machine.github(**trouble) == [""], trouble
            assert "every test runs" in machine.read("summary")

    assert machine.buildkite(BUILDKITE_PULL_REQUEST_BASE_BRANCH="gone") == [""]
    assert machine.buildkite(BUILDKITE_PULL_REQUEST_BASE_BRANCH="", BUILDKITE_BRANCH="main") == [""]
    assert machine.github(GITHUB_BASE_REF="", GITHUB_REF_NAME="main") == [""]

    head = machine.clone.git("rev-parse", "HEAD")
    machine.clone.write({".git/shallow": f"{head}\n"})
    assert machine.github() == [""]
    assert "shallow" in machine.read("summary")

    machine.clone.write({".git/shallow": None})
    machine.clone.git("update-ref", "refs/remotes/origin/main", head)  # Unknown to the server.
    assert machine.buildkite() == [""]
    machine.clone.write({".ci/select-tests": None})
    assert machine.buildkite() == machine.github() == [""]
