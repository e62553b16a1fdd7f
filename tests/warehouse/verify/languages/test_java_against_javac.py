import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.java import JAVA


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    return batch(JAVA, tmp_path_factory.mktemp("java"), functions=10)


def test_the_interpreter_gives_what_java_gives(families):
    check_interpreter(families)


def test_no_mutant_that_differs_is_proved(families):
    check_proofs(families)
