import pytest

from tests.support.differential.checks import batch, check_interpreter, check_proofs
from tests.support.differential.script import JAVASCRIPT, TYPESCRIPT


@pytest.fixture(scope="module", params=[JAVASCRIPT, TYPESCRIPT], ids=lambda each: each.suffix)
def families(request, tmp_path_factory):
    return batch(request.param, tmp_path_factory.mktemp("node"), functions=4)


def test_the_interpreter_gives_what_node_gives(families):
    check_interpreter(families)


def test_no_mutant_that_differs_is_proved(families):
    check_proofs(families)
