import random

import pytest

from warehouse.search.words import all_spaced, all_spaced_by_arrow, stems


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("parseHTTPHeader", "parse http header"),
        ("MAX_RETRY_COUNT", "max retry count"),
        ("listURLs", "list urls"),
        ("utf8Decoder", "utf8 decoder"),
        ("checked tokens", "checking token"),
        ("Résumé", "resume"),
        ("Re\u0301sume\u0301", "resume"),
    ],
)
def test_spellings_of_the_same_words_meet(written, plain):
    assert stems(written) == stems(plain)


def test_both_ways_of_spacing_agree_and_keep_the_lines():
    rng = random.Random(1)
    texts = ["".join(rng.choices("abs ABS_1\né\u0301検索한", k=40)) for _ in range(500)]

    spaced = all_spaced(texts)

    assert spaced == all_spaced_by_arrow(texts)
    assert [text.count("\n") for text in spaced] == [text.count("\n") for text in texts]
