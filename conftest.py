import pytest

from lorehouse.cli.places import AGENT_VARIABLES


@pytest.fixture(scope="session", autouse=True)
def _as_a_person():
    """Tests and their children are a person's commands, even when a coding agent runs them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in AGENT_VARIABLES:
            patch.delenv(name, raising=False)
        yield
