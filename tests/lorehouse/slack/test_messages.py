import random
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from lorehouse.slack.actions import ACTIONS
from lorehouse.slack.messages import answer_message
from tests.support.samples import SEED
from tests.support.slack import Posted, block_error
from warehouse.answers.answer import Answer, Citation

CITED = Citation("app", "a.py", 3, 5, "f", "", "https://example.com/a.py#L3-L5", "c0ffee")
PIECES = (
    *("<!channel>", "<@U1>", "<https://example.org|here>", "@here", "&", "|", ">", "😀", "- "),
    *("\n", "\n```\n", "\n````py\n", "`", "```", "[1]", "[2]", "[99]", " ", "word"),
)


def shown(text, sources=(CITED,), notes=()):
    message = answer_message(Answer(True, text, list(sources), list(notes)), [])
    assert block_error(message.blocks) is None
    return Posted({"blocks": message.blocks}, "", 0).shown


def test_sources_are_linked_with_their_age():
    aged = replace(CITED, as_of=datetime.now(UTC) - timedelta(days=2, hours=1))
    assert shown("- `row[1]` is read [1], not [2].", [aged], ["The index lags."]).splitlines() == [
        f"• `row[1]` is read <{CITED.url}|[1]>, not [2].",
        f"[1] <{CITED.url}|a.py:3-5> in app, updated 2 days ago",
        "The index lags.",
    ]


def test_code_is_left_as_it_is_and_cannot_end_its_block():
    text = shown("See:\n````python\n    - x[1] < 2\n```\n````\nDone.", [])
    assert text.count("```") == 2
    assert text.replace("\u200b", "") == "See:\n```\n    - x[1] &lt; 2\n```\n```\nDone."


def test_a_long_block_is_split_whole_and_a_longer_one_says_what_was_cut():
    lines = [f"line_{number} = {number}" for number in range(2_000)]
    fits = shown("```\n{}\n```".format("\n".join(lines[:400])), [])
    assert [line for line in fits.splitlines() if line != "```"] == lines[:400]
    cut = shown("```\n{}\n```".format("\n".join(lines)), [CITED] * 200)
    assert "was shortened" in cut and re.search(r"and \d+ more sources", cut)


def test_any_answer_fits_slack_and_links_only_to_its_sources():
    rng = random.Random(SEED)

    def text(most):
        runs = (rng.choice(PIECES) * rng.choice([1] * 20 + [30, 900]) for _ in range(most))
        return "".join(run for run, _ in zip(runs, range(rng.randint(0, most)), strict=False))

    for _ in range(100):
        urls = (None, "!channel", f"https://example.com/{text(4)}")
        count = rng.choice([0, 2, 80])
        sources = [replace(CITED, path=text(4), url=rng.choice(urls)) for _ in range(count)]
        answer = Answer(True, text(rng.choice([5, 300])), sources, [text(9) for _ in range(9)])
        message = answer_message(answer, [(action, "1.0") for action in ACTIONS])
        assert block_error(message.replying_to("1.0")) is None
        assert 0 < len(message.text) <= 4_000
        sent = message.text + Posted({"blocks": message.blocks}, "", 0).shown
        assert not re.search("[<>]", re.sub(r"<https://example\.com/[^<>|\s]*\|[^<>]*>", "", sent))
        assert str(message.blocks).count("'mrkdwn'") == str(message.blocks).count(
            "'verbatim': True"
        )
