import json

import pytest

from connectors.git.repository import Repository
from lorehouse.ci.bases import find_base
from lorehouse.ci.commands import read_command


@pytest.mark.parametrize(
    ("typed", "runner", "given"),
    [
        ("uv run pytest -q tests --cov src", "pytest", "uv run pytest -q --cov src X"),
        ("python -m pytest --ignore tests", "pytest", "python -m pytest --ignore tests X"),
        ("coverage run -m unittest -v", "unittest", "coverage run -m unittest -v X"),
        ("python -m unittest discover", "unittest", None),
        ("./manage.py test --parallel", "django", "./manage.py test X --parallel"),
        ("pytest tests --cov", "pytest", "pytest X --cov"),
        ("python tests/runtests.py", "django", "python tests/runtests.py X"),
        ("npx jest --ci src", "jest", "npx jest --ci X"),
        ("npm test", "vitest", "npm test -- X"),
        ("go test -race ./... -args ./a", "go", "go test -race X -args ./a"),
        ("go test -coverpkg ./... ./...", "go", "go test -coverpkg ./... X"),
        ("gotestsum --junitfile a -- ./...", "go", "gotestsum --junitfile a -- X"),
        ("go test -run Slow ./...", "go", None),
        ("./mvnw -pl src verify", "maven", "./mvnw -pl src verify X"),
        ("make pytest", None, None),
        ("npm run lint", None, None),
    ],
)
def test_a_command_is_given_the_tests_in_place_of_its_own(
    tmp_path, monkeypatch, typed, runner, given
):
    monkeypatch.chdir(tmp_path)
    for folder in ("tests", "src"):
        (tmp_path / folder).mkdir()
    (tmp_path / "package.json").write_text(json.dumps({"scripts": {"test": "tsc && vitest run"}}))
    command = read_command(typed.split())
    assert (command.runner and command.runner.name) == runner
    assert (" ".join(command.given(["X"])) if command.takes_tests else None) == given


def test_the_base_comes_from_the_ci_services_variables(shop, tmp_path):
    commit = shop.git("rev-parse", "HEAD")
    for branch in ("main", "release"):
        shop.git("update-ref", f"refs/remotes/origin/{branch}", commit)

    def buildkite(**variables):
        usual = {"PULL_REQUEST": "false", "BRANCH": "topic", "PIPELINE_DEFAULT_BRANCH": "main"}
        named = {f"BUILDKITE_{name}": value for name, value in (usual | variables).items()}
        return find_base(Repository(shop.path), {"BUILDKITE": "true", **named}).revision

    def github(event, **variables):
        (tmp_path / "event").write_text(json.dumps(event))
        usual = {"ACTIONS": "true", "REF_NAME": "topic", "EVENT_PATH": str(tmp_path / "event")}
        named = {f"GITHUB_{name}": value for name, value in (usual | variables).items()}
        return find_base(Repository(shop.path), named).revision

    push = {"repository": {"default_branch": "main"}}
    assert buildkite(PULL_REQUEST="7", PULL_REQUEST_BASE_BRANCH="release") == "origin/release"
    assert github(push, BASE_REF="release") == "origin/release"
    assert buildkite(MERGE_QUEUE_BASE_COMMIT=commit) == commit
    assert github({"merge_group": {"base_sha": commit}}) == commit
    assert buildkite(PULL_REQUEST_BASE_BRANCH="") == github(push, BASE_REF="") == "origin/main"
    assert find_base(Repository(shop.path), {}).revision == "origin/main"
    everything = [buildkite(BRANCH="main"), buildkite(TAG="v1"), github(push, REF_NAME="main")]
    assert [*everything, github(push, BASE_REF="unfetched"), github([])] == [None] * 5
