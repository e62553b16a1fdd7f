import pytest

from tests.support.differential.c import CPP, C
from tests.support.differential.checks import batch, check_interpreter, check_proofs


@pytest.fixture(scope="module", params=[C, CPP], ids=["gcc", "g++"])
def families(request, tmp_path_factory):
    return batch(request.param, tmp_path_factory.mktemp("c"), functions=8)


def test_the_interpreter_gives_what_the_compiler_gives(families):
    print(check_interpreter(families))


def test_what_we_call_undefined_arithmetic_the_sanitizer_mostly_traps(families):
    """Only mostly, since gcc folds some of it away unchecked. The converse holds above."""
    lines = [
        line
        for family in families
        for sample in family
        for outcome, line in zip(sample.outcomes, sample.lines, strict=False)
        if outcome.ending == "undefined" and not {"bounds", "array"} & {*outcome.detail.split()}
    ]
    trapped = sum(line.startswith("?") for line in lines)
    print(trapped, "of", len(lines))
    assert trapped > len(lines) / 2


def test_no_mutant_that_differs_is_proved(families):
    print(check_proofs(families, seconds=0.1))
