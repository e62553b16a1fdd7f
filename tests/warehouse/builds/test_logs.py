import pytest

from warehouse.builds.logs import failure_lines

EXPLAINED = ">   assert charge(2) == 4\nE   assert 6 == 4\nE    +  where 6 = charge(2)"


@pytest.mark.parametrize(
    ("message", "line"),
    [
        (f"assert 6 == 4\n +  where 6 = charge(2)\n{EXPLAINED}", "assert 6 == 4"),
        (EXPLAINED, "E   assert 6 == 4"),
        ("collection failure\nE     def (\nE   SyntaxError: bad", "E   SyntaxError: bad"),
    ],
)
def test_a_failure_is_told_by_its_claim_and_not_by_the_explanation(message, line):
    [(number, found)] = failure_lines(message)
    assert found == line == message.split("\n")[number - 1]
