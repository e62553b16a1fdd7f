import random

import pytest

from tests.support.builds import build, store_builds
from warehouse.answers.ask import ask
from warehouse.answers.summaries import summary_of
from warehouse.errors import InputError
from warehouse.search.index import update_index
from warehouse.text.redaction import MARK

BILLING = '''\
def refund_order(order):
    """Refunds go back to the card that paid."""
    return order.card.credit(order.total)
'''


def test_an_answer_leads_with_the_best_passage(indexed):
    workspace = indexed({"billing.py": BILLING, "notes.md": "# Lunch\nOrder soup.\n"})

    answer = ask(workspace, "how is an order refunded?")

    [cited] = answer.sources
    assert answer.answered
    assert (cited.path, cited.name, cited.quote) == ("billing.py", "refund_order", BILLING.strip())
    assert cited.url.endswith(f"{cited.commit}/billing.py#L1-L3")
    assert answer.answer == (
        "Start with `refund_order` in `billing.py`, which is described as "
        f"“Refunds go back to the card that paid” [1]:\n\n```\n{cited.quote}\n```"
    )


def test_of_tiny_definitions_quoted_together_the_one_asked_about_leads(indexed):
    workspace = indexed({"cart.py": "def weigh(x):\n    pass\n\n\ndef refund(x):\n    retry(x)\n"})

    answer = ask(workspace, "how are refunds retried?")

    assert "def weigh" in answer.sources[0].quote
    assert answer.answer.startswith("Start with `refund` in `cart.py`")
    assert answer.subject.endswith("cart.py#refund")


def test_a_licence_notice_is_quoted_only_when_asked_about(indexed):
    notice = "#\n# Copyright 2020 the shop's authors.\n# Released under the BSD licence.\n\n"
    workspace = indexed({"billing.py": notice + BILLING})

    [cited] = ask(workspace, "how is an order refunded?").sources

    assert (cited.start_line, cited.quote) == (5, BILLING.strip())
    assert "BSD licence" in ask(workspace, "is it under the BSD licence?").answer


@pytest.mark.parametrize(
    "notice", ["// Copyright 2020 Shop Ltd.", "/*\n * Licensed under MIT.\n */"]
)
def test_a_licence_notice_describes_no_definition(notice):
    assert summary_of(f"{notice}\n\n// Adds up a cart.\nfunction total() {{}}") == "Adds up a cart"


def test_a_section_is_quoted_in_a_fence_that_it_cannot_close(indexed):
    section = "# Backups\nRun:\n```\nbackup --all\n```"
    workspace = indexed({"ops.md": section, "cron.md": "# Nightly\nBackups run at two.\n"})

    assert ask(workspace, "backups").answer == (
        f"This is what `Backups` in `ops.md` says [1]:\n\n````\n{section}\n````\n\n"
        "See also `Nightly` in `cron.md` [2]."
    )


def test_a_docstring_cannot_pass_for_a_citation(indexed):
    workspace = indexed({"a.py": 'def refund(args):\n    """Refunds args[2] in `full."""\n'})

    assert "“Refunds `args[2]` in full” [1]" in ask(workspace, "refund").answer


@pytest.mark.parametrize(
    ("definition", "summary"),
    [
        ('def f():\n    """\n    Pays, e.g. by\n    card. More.\n    """', "Pays, e.g. by card"),
        ("/**\n * Pays the bill\n * @param bill which\n */\nfunction f() {}", "Pays the bill"),
        ('def f():\n    """Pays a\n    :class:`Bill`\n    :param x: y"""', "Pays a `Bill`"),
        ("/** Pays the bill. */\nvoid f() {}", "Pays the bill"),
        ("/// Pays the bill\n///\n/// More.\n#[inline]\nfn f() {}", "Pays the bill"),
        ("#[derive(Clone, Debug)]\nstruct Bill;", None),
        ('def f():\n    if x:\n        """select a from b"""', None),
        (f"// Logs in with {MARK}.\nfunc f() {{}}", None),
    ],
)
def test_a_summary_is_the_first_sentence_of_the_documentation(definition, summary):
    assert summary_of(definition) == summary


def test_there_are_at_most_five_sources(indexed):
    workspace = indexed({f"{n}.py": BILLING for n in range(9)})

    assert len(ask(workspace, "refund").sources) == 5


def test_a_quote_is_trimmed_to_the_lines_that_answer(indexed):
    filler = "Nothing of note.\n" * 40
    workspace = indexed({"ops.md": f"# Ops\n{filler}\nBackups run at midnight.\n{filler}"})

    [cited] = ask(workspace, "when do backups run?").sources

    assert cited.start_line == 43
    assert cited.quote.startswith("Backups run at midnight.")
    assert cited.end_line - cited.start_line < 20


def test_a_quote_from_one_huge_line_is_short_and_holds_the_match(indexed):
    workspace = indexed({"app.js": "a=1;" * 50_000 + "rotateKeys();" + "b=2;" * 50_000})

    [cited] = ask(workspace, "rotate keys").sources

    assert "rotateKeys()" in cited.quote and len(cited.quote) <= 1_000


def test_a_foreign_subject_is_declined_with_what_was_searched(indexed):
    workspace = indexed({"billing.py": BILLING})

    answer = ask(workspace, "in what order do kafka consumers rebalance partitions?")

    assert (answer.answered, answer.sources) == (False, [])
    assert "searched app for: order, kafka" in answer.answer
    assert "mentions: kafka, consumers, rebalance, partitions" in answer.answer


def test_values_in_a_pasted_message_do_not_make_it_foreign(indexed):
    workspace = indexed({"jobs.py": 'fail(f"job {job} stalled")\n'})

    assert ask(workspace, "2031-07-19 11:42:57 job 9f1c2e77-41aa-4c1d-8e55 stalled").answered


def test_declining_reveals_nothing_about_a_source_out_of_scope(indexed):
    workspace = indexed({"billing.py": BILLING})
    before = ask(workspace, "merger timetable", scope=["app"])
    indexed({"merger.md": "The merger timetable."}, source="board")

    assert ask(workspace, "merger timetable", scope=["app"]) == before


def test_a_question_needs_words(indexed):
    workspace = indexed({"billing.py": BILLING})

    assert not ask(workspace, "???").answered
    with pytest.raises(InputError):
        ask(workspace, "  ")


@pytest.mark.parametrize("seed", range(4))
def test_every_quote_is_verbatim_bounded_and_free_of_redactions(indexed, seed):
    rng = random.Random(seed)
    token = "ghp_" + "".join(rng.choices("abcdefghijkLMNOPQRSTUVWXYZ0123456789", k=36))
    subjects = ["ledger", "invoice", "café", "請求書"]
    words = [*subjects, "\t", "and", "then", token]

    def line():
        return " ".join(rng.choices(words, k=rng.choice([0, 1, 3, 8, 200])))

    files = {f"{n}.txt": "\n".join(line() for _ in range(30)) for n in range(6)}
    workspace = indexed(files)

    for subject in subjects:
        sources = ask(workspace, subject).sources
        assert sources
        for cited in sources:
            lines = files[cited.path].split("\n")[cited.start_line - 1 : cited.end_line]
            assert cited.quote in "\n".join(lines)
            assert subject in cited.quote and len(cited.quote) <= 1_000
            assert MARK not in cited.quote and token not in cited.quote


def test_the_readme_says_what_a_project_does(indexed):
    readme = "# Shop\n\n[![CI](a.svg)](b)\n\nShop sells soup online.\n"
    workspace = indexed({"README.md": readme, "project.py": "def do_project(): ..."})

    assert (
        ask(workspace, "What does this project do?").sources[0].quote == "Shop sells soup online."
    )


def test_an_answer_admits_the_words_that_occur_nowhere(indexed):
    answer = ask(indexed({"billing.py": BILLING}), "how is an order refunded to a card in narnia?")

    assert answer.answered and answer.answer.startswith("Nothing in app mentions: narnia.")


def test_sources_are_named_only_where_that_tells_the_asker_something(indexed):
    workspace = indexed({"billing.py": BILLING})
    store_builds(workspace, build(1))
    update_index(workspace, "ci")
    assert " of app" not in ask(workspace, "how is an order refunded?").answer

    for number in range(5):
        indexed({"soup.md": "Leeks.\n"}, f"menu{number}")
    assert "`billing.py` of app" in ask(workspace, "how is an order refunded?").answer
    assert "I searched 6 sources for: narnia." in ask(workspace, "narnia").answer
