"""A file that was cut short never passes for a smaller one, where its format lets us tell."""

import re

import pytest

from tests.fuzz.readers import READERS


def cuts(content, most):
    spread = range(1, len(content), max(1, len(content) // most) | 1)
    return sorted({*spread, *range(max(1, len(content) - 12), len(content))})


@pytest.mark.parametrize("name", ["junit", "coverage json", "coverage database", "gzip", "event"])
def test_a_format_with_an_end_is_read_whole_or_not_at_all(name, tmp_path):
    reader = READERS[name]

    def contents(content):
        result = reader.read(content, tmp_path)
        return (result.results, result.coverage) if hasattr(result, "digest") else result

    for sample in reader.samples(tmp_path):
        allowed = (None, contents(sample))
        assert [at for at in cuts(sample, 12) if contents(sample[:at]) not in allowed] == []


@pytest.mark.parametrize(
    ("name", "whole_record"),
    [("lcov", rb"end_of_record\n?\Z"), ("go profile", rb" \d+ \d+\n?\Z")],
)
def test_a_format_of_records_is_read_only_up_to_the_end_of_one(name, whole_record, tmp_path):
    [sample] = READERS[name].samples(tmp_path)
    parts = (sample[:at] for at in cuts(sample, 500))

    accepted = [part for part in parts if READERS[name].read(part, tmp_path)]

    assert accepted and all(re.search(whole_record, part) for part in accepted)


def test_a_diff_is_read_only_up_to_the_end_of_a_file(tmp_path):
    reader = READERS["diff"]
    sample = reader.samples(tmp_path)[1]
    whole = reader.read(sample, tmp_path)
    boundaries = rb"(?m)^(?=@@|index|---|GIT|rename|new file)"

    for at in [found.start() for found in re.finditer(boundaries, sample)]:
        assert whole and reader.read(sample[:at], tmp_path) is None, sample[:at]
