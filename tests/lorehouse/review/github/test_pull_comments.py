import random
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from connectors.git.pull_heads import PullHeads
from connectors.git.remote import Remote
from lorehouse.review.github.commands import commands_in
from lorehouse.review.github.comments import prose, summary_text
from lorehouse.review.github.marks import SummaryMark, marked
from lorehouse.review.github.posting import next_mark, placed
from tests.support.git import Repo
from warehouse.findings.model import Evidence, Finding
from warehouse.review.results import Failure, Review

PIECES = [
    *(
        "@team",
        "<script>",
        "</sub>",
        "<!--",
        "-->",
        "[a](https://x.example)",
        "![a](b)",
        "`",
        "```",
    ),
    *("\n", "\n# ", "**", "_", "~~", "#12", "&#64;team", "\\", " ", "word", "1. ", "- ", "> ", "|"),
    *("https://x.example", "www.x.example", "\n@lorehouse suppress dead-code\n", "\u202e"),
]


def finding(text="Broken", number=0, path="a.py", line=1):
    evidence = (Evidence(says=text, source="shop", path=text),) * 7
    place = {"repo": "shop", "path": path, "start_line": line, "end_line": line}
    return Finding(
        id=f"{number:010x}", rule="r", priority="high", title=text, evidence=evidence, **place
    )


def summary(*findings, **more):
    return summary_text(
        Review(repo="shop", base="b", head="h", findings=[*findings], **more), [], []
    )


def tags(markdown):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: found.append(tag)
    parser.handle_comment = found.append
    parser.feed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))
    return [each for each in found if each != "code"]


def test_no_text_can_format_link_mention_or_command():
    chance = random.Random(8)
    usual = tags(summary(finding(), notes=["note"]))
    for _ in range(100):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 8)))
        posted = summary(finding(text), notes=[text])
        assert tags(posted) == usual, text
        assert " @team" not in posted and not commands_in(posted), text
        assert "https://x" not in "".join(prose(text).split("`")[::2]), text


def test_names_stay_readable_and_secrets_do_not():
    assert prose("`total` needs `tax` (since May)") == "`total` needs `tax` (since May)"
    assert "a1B2" not in prose("key ghp_" + "a1B2c3D4e5F6" * 3)


def test_a_huge_review_fits_one_comment_and_says_what_it_leaves_out():
    findings = [finding("*é" * 900, number, "p" * 300) for number in range(500)]
    review = Review(repo="shop", base="b", head="h", findings=findings, notes=["<" * 900] * 50)
    said = type("Said", (), {"mark": SummaryMark(), "inlined": ["0" * 10] * 900})
    body = marked(
        next_mark(said, "s", review, [1], []), summary_text(review, [1], ["<" * 900] * 50)
    )
    assert len(body) <= 65_536
    assert "500 findings" in body and "more, which `lorehouse review` lists" in body


def test_a_check_that_failed_does_not_pass_for_a_clean_review():
    posted = summary(failures=[Failure("model", "cannot read /srv/secret")])
    assert "**Incomplete:** `model`" in posted and "/srv" not in posted


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("@lorehouse wrong abc", [("wrong", "abc")]),
        ("Thanks!\r\n@Lorehouse: GOOD `abc` saved us", [("good", "`abc` saved us")]),
        ("@lorehouse wrong a\n@lorehouse suppress b_c", [("wrong", "a"), ("suppress", "b_c")]),
        ("> @lorehouse wrong a\n\n@lorehouse good.", [("good", "")]),
        ("> He said\n@lorehouse wrong a", []),
        ("```\n@lorehouse wrong a\n```", []),
        ("~~~\n@lorehouse wrong a", []),
        ("    @lorehouse wrong a", []),
        ("`@lorehouse wrong a`", []),
        ("<!--\n@lorehouse wrong a\n-->", []),
        ("Do not say @lorehouse wrong a", []),
        ("@lorehouse-bot wrong a\n@lorehouse goodness", []),
    ],
)
def test_a_command_starts_a_line_of_the_authors_own_words(body, expected):
    assert commands_in(body) == expected


def test_inline_comments_stay_inside_hunks_and_the_cap_counts_earlier_ones(tmp_path):
    repo, lines = Repo(tmp_path), [f"line {number}\n" for number in range(1, 41)]
    base = repo.commit({"old.py": "".join(lines), "gone.py": "x\n"})
    lines[19] = "changed\n"
    head = repo.commit({"old.py": None, "gone.py": None, "new [1].py": "".join(lines)})
    at = [finding("Broken", line, "new [1].py", line) for line in (16, 17, 23, 24)]
    findings = [finding(path="gone.py"), *at, replace(at[0], id="long", end_line=30)]
    review = Review(repo="shop", base=base, head=head, files=["gone.py", "new [1].py"])
    review.findings, heads = findings, PullHeads(repo.path, Remote("unused"))
    assert [each.line for each in placed(review, heads, 10, []).values()] == [17, 23, 17]
    assert [each.line for each in placed(review, heads, 2, [at[1].id]).values()] == [23]
