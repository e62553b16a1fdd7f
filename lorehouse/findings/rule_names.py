"""The rules that a finding can have: our own, and those of a repository's patterns."""

from collections.abc import Collection
from difflib import get_close_matches

from lorehouse.memory.place import Place
from lorehouse.memory.trees import code_of
from warehouse.errors import InputError
from warehouse.findings.results import STANDING_RULES
from warehouse.findings.reviews import stored_reviews
from warehouse.graph.languages import LANGUAGES
from warehouse.review.patterns.checking import built_in, is_pattern_file
from warehouse.review.patterns.queries import rules_named_in
from warehouse.review.results import REVIEW_RULES


def built_in_rules() -> set[str]:
    files = filter(None, (built_in(each.family) for each in LANGUAGES))
    patterns = (rule for each in files for rule in rules_named_in(each.text))
    return {*STANDING_RULES, *REVIEW_RULES, *patterns}


def check_rule(place: Place, rule: str, reported: Collection[str] = ()) -> None:
    """`reported` are rules that the caller has seen, perhaps on a branch with other patterns."""
    known = {*reported, *built_in_rules()}
    if rule in known or rule in (known := known | _team_rules(place)):
        return
    close = get_close_matches(rule[:100].lower(), known, n=1, cutoff=0.7)
    hint = f"did you mean `{close[0]}`?" if close else f"the rules are {', '.join(sorted(known))}"
    raise InputError(f"there is no rule `{rule[:60]}`: {hint}")


def _team_rules(place: Place) -> set[str]:
    code = code_of(place)
    texts = (code.text(path) or "" for path in code.entries if is_pattern_file(path))
    reviews = stored_reviews(place.workspace, [place.repo])
    return {
        *(rule for text in texts for rule in rules_named_in(text)),
        *(each.rule for review in reviews for each in review.findings),
    }
