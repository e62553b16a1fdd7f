"""A reader gives a sound result or a clear refusal, whatever has happened to its input.

LOREHOUSE_FUZZ_TIMES=100 tries a hundred times as many inputs, and LOREHOUSE_TEST_SEED others.
"""

import os

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from tests.fuzz.readers import READERS
from tests.support.mutating import mutated
from tests.support.samples import SEED

TIMES = int(os.environ.get("LOREHOUSE_FUZZ_TIMES", "1"))


@pytest.mark.parametrize("name", READERS)
def test_spoiled_input_is_read_and_stored_or_refused(name, workspace, tmp_path):
    reader, accepted = READERS[name], {}
    samples = reader.samples(tmp_path)
    assert all(reader.read(each, tmp_path) for each in samples)

    @seed(SEED)
    @settings(
        max_examples=reader.examples * TIMES,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(st.randoms(use_true_random=True).map(lambda x: mutated(x, samples, reader.mutations)))
    def read(content):
        if (result := reader.read(content, tmp_path)) is not None:
            accepted[content] = result

    read()

    if accepted:
        reader.store(workspace, list(accepted.values()))
