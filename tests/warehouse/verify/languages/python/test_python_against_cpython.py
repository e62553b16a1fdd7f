import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.python import PYTHON


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return batch(PYTHON, tmp_path_factory.mktemp("python"), functions=10)


def test_the_interpreter_gives_what_python_gives(families):
    check_interpreter(families)


def test_no_mutant_that_differs_is_proved(families):
    check_proofs(families, seconds=0.1)
