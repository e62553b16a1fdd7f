import random
from collections import defaultdict
from datetime import timedelta

import pytest

from tests.support.memory import MONDAY, make_fact
from tests.support.samples import SEED
from warehouse.memory.facts import Anchor
from warehouse.memory.folding import combined, id_for, identity


def fold(facts):
    groups = defaultdict(list)
    for fact in facts:
        groups[identity(fact)].append(fact)
    return sorted(map(combined, groups.values()), key=lambda fact: (fact.id, identity(fact)))


def folds(one, other):
    return len(fold([make_fact(one, "a.py", "f"), make_fact(other, "a.py", "f")])) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The cache is per process.", "the cache is  per\nprocess"),
        ("Don’t call `charge_card` twice", "don't call charge_card twice."),
        ("Cafe\u0301 orders are free", "Caf\u00e9 orders are free"),
    ],
)
def test_texts_that_differ_only_in_form_fold(one, other):
    assert folds(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is safe to retry", "It is not safe to retry"),
        ("It is safe to retry", "It isn't safe to retry"),
        ("`not` is allowed", "not is allowed"),
        ("Wait 1.5 s", "Wait 15 s"),
        ("Wait 1 5 s", "Wait 15 s"),
        ("The offset is -1", "The offset is 1"),
        ("Check n < 3", "Check n <= 3"),
        ("Check ok", "Check !ok"),
        ("Call assert", "Call assert!"),
        ("Run git add", "Run git add ."),
        ("Test ./...", "Test ./.."),
        ("Order is frozen", "order is frozen"),
        ("Use userId", "Use userID"),
        ('Split on "  "', 'Split on " "'),
        ("Wait 10²", "Wait 102"),
        ("a calls b", "b calls a"),
    ],
)
def test_texts_that_may_differ_in_meaning_do_not(one, other):
    assert not folds(one, other)


def test_the_same_words_about_other_code_or_with_another_value_do_not_fold():
    facts = [
        make_fact("Capped", "a.py", "f"),
        make_fact("Capped", "a.py", "g"),
        make_fact("Capped"),
        make_fact("Capped", "a.py", "f", subject="retries", value="3"),
        make_fact("Capped", "a.py", "f", subject="retries", value="5"),
    ]
    assert len(fold(facts)) == len({id_for(fact) for fact in facts}) == 5


def any_fact(chance):
    def moment():
        return MONDAY + timedelta(days=chance.randrange(3))

    status = chance.choice(["suggested", "suggested", "kept", "rejected"])
    anchor = Anchor("a.py", chance.choice("fg"), prints={"body": chance.choice("xy")})
    return make_fact(
        chance.choice(["The cache is shared", "the cache is shared.", "The cache is not shared"]),
        id=chance.choice("123"),
        kind=chance.choice(["gotcha", "finding"]),
        status=status,
        author=chance.choice("abc"),
        confidence=chance.choice([0.5, 1.0]),
        created_at=moment(),
        evidence=(anchor,),
        verified_at=chance.choice([None, moment()]),
        contradicts=tuple(chance.sample("789", chance.randrange(3))),
        also_by=tuple(chance.sample("abcd", chance.randrange(3))),
        reviewer=None if status == "suggested" else chance.choice("pq"),
        reviewed_at=None if status == "suggested" else chance.choice([None, moment()]),
    )


def test_order_grouping_and_repeats_never_change_the_result():
    chance = random.Random(SEED)
    for _ in range(200):
        facts = [any_fact(chance) for _ in range(chance.randint(1, 10))]
        folded = fold(facts)
        assert fold(folded) == fold(facts + facts) == fold(folded + facts) == folded
        piles = [[fact] for fact in facts]
        while len(piles) > 1:
            chance.shuffle(piles)
            piles.append(fold(piles.pop() + piles.pop()))
        assert fold(piles[0]) == folded


def test_a_suggestion_adds_only_its_author_to_a_decided_fact():
    kept = make_fact("The cache is shared", created_at=MONDAY + timedelta(days=1), confidence=0.5)
    early = make_fact("the cache is shared.", status="suggested", author="bot", contradicts=("9",))
    [folded] = fold([early, kept])
    assert folded == make_fact(
        kept.text, created_at=kept.created_at, confidence=0.5, also_by=("bot",)
    )
