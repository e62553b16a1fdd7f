import random
import re

import pytest

from tests.support.samples import SEED
from warehouse.answers.answer import Citation
from warehouse.answers.worded.checking import checked

KNOWN = "https://docs.example.com/retries"
SHOWN = [
    Citation("app", f"{n}.py", 1, 1, "charge", f"args = charge()  # {KNOWN}", None, "c")
    for n in (1, 2, 3)
]


@pytest.mark.parametrize(
    ("reply", "text", "cited"),
    [
        ("Twice [3]. Then never[1].", "Twice [1]. Then never[2].", "31"),
        ("Twice [2, 9] [1-3].", "Twice [1] [2][1][3].", "213"),
        ("Twice [1]. Always [7]. Slowly [2].", "Twice [1]. Slowly [2].", "12"),
        ("Twice. [1] Always. [7]", "Twice. [1]", "1"),
        ("- Twice [1]\n- Always [0]", "- Twice [1]", "1"),
        ("It is `args[2]` or args[0] [3].", "It is `args[2]` or args[0] [1].", "3"),
        ("So [1]:\n```\nx[2]\n```", "So [1]:\n```\nx[2]\n```", "1"),
        ("By `charge()` [1]. By `made_up.py` [2].", "By `charge()` [1].", "1"),
        ("See [this](https://made.up/x) [1].", "See this [1].", "1"),
        ("Twice [2](https://made.up/x).", "Twice [1].", "2"),
        (f"See {KNOWN} [1].", f"See {KNOWN} [1].", "1"),
        (f"See {KNOWN}?q=secret [1].", "See (link removed) [1].", "1"),
        ("See www.made.up or made-up.com/x [1].", "See (link removed) or (link removed) [1].", "1"),
        ("Only `x[1]`.", "Only `x[1]`.", ""),
        ("[1]", "[1]", ""),
    ],
)
def test_only_what_the_sources_bear_out_is_kept(reply, text, cited):
    result = checked(reply, SHOWN, "why?")
    assert (result.text, "".join(each.path[0] for each in result.sources)) == (text, cited)


def test_no_jumble_keeps_an_invented_link_or_number():
    rng = random.Random(SEED)
    pieces = ["https:", "//", "made.up", "[1]", "[3]", "[9]", "[a](", ")", " ", ". ", "\n", "so"]
    for _ in range(3_000):
        result = checked("".join(rng.choices(pieces, k=12)), SHOWN, "")
        if result.sources:
            assert "https://made" not in result.text
            assert {*map(int, re.findall(r"\[(\d)\]", result.text))} <= {1, len(result.sources)}
