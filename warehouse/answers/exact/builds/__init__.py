"""Questions about builds and tests. What answers them is imported only when one is asked."""

import re
from collections.abc import Sequence
from importlib import import_module

from warehouse.answers.answer import Answer
from warehouse.answers.exact.kind import Asked, Kind
from warehouse.answers.exact.words import FILLER
from warehouse.store.snapshot import Snapshot

_RED = "(red|failing|broken|failed|fail|fails|busted|breaking|broke|break|down|unhappy)"
_GREEN = "(green|passing|passed|pass|healthy|succeed|succeeded|fixed)"
_CI = "(ci|build|builds|pipeline|workflow|checks|branch|trunk|pr|request|job|jobs)"
_STATE = f"(not )?({_RED}|{_GREEN})"
_TESTS = "(tests|test|specs|spec|cases)"
_FLAKY = (
    "(flaky|flakey|flaking|flake|flakes|flaked|unreliable|unstable|intermittent|intermittently)"
)
_FLAKIEST = f"({_FLAKY}|flakiest|flakiness)"
_ERRATICALLY = "(intermittently|randomly|sometimes|at random)"
_SLOW = "(slowest|slow|slower|longest|(most|much) time|(so|too) long|long running|expensive)"
_CULPRIT = "(what|who|which)( commit| change)?"
_WITHIN = "(in|of|for|under|from|on)"
_SUITE = "ci suite build builds unit integration top most worst known often usually"


def answer_from(snapshot: Snapshot, asked: Asked) -> Answer | None:
    """Builds need no graph, so this also serves a workspace with no repository."""
    module = import_module(f"{__name__}.{_MODULES[asked.kind]}")
    answer: Answer | None = module.answer(snapshot, asked)
    return answer


def _kind(*phrasings: str, words: str, dated: bool = False) -> Kind:
    return Kind(
        lambda graph, asked: answer_from(graph.snapshot, asked),
        *phrasings,
        words=words,
        dated=dated,
    )


RED = _kind(
    # "main" is filler to other kinds, so the phrasings never see it.
    f"(why|how come) … {_STATE}( {_WITHIN}( {_CI})?)?$",
    f"(why|how come) … {_STATE} {_CI}",
    f"(why|how come) … X … {_STATE}",
    f"(why|how come) … {_STATE} … X",
    f"(why|how come) … {_CI} … not (work|working)$",
    f"(is|are|did|has|does|was) ({_CI} |{_TESTS} |latest |last )*{_STATE}( on)?$",
    f"(is|are|did|has|does|was) ({_CI} )*X ({_CI} )*{_STATE}$",
    f"(is|are|did) ({_CI} |{_TESTS} )+{_STATE} {_WITHIN} ({_CI} )?X",
    f"(when|how long) … {_STATE}$",
    "(when|how long) … X … (red|failing)$",
    f"{_CULPRIT} (broke|made|turned|is breaking)( {_CI}| {_TESTS}| red)*$",
    f"{_CULPRIT} (broke|is breaking) X( {_CI})?$",
    f"(what|which) ({_TESTS} |{_CI} )?(is |are |was |were |have )?"
    f"(failing|failed|broken|red|broke)( {_WITHIN}( last| latest)?( {_CI})?)?$",
    f"(what|which) ({_TESTS} |{_CI} )?(is |are |were )?(failing|failed|red) {_WITHIN} ({_CI} )*X",
    f"(failing|failed|red|broken) ({_TESTS}|builds|build|jobs)( {_WITHIN}( {_CI})?)?$",
    f"(failing|failed) ({_TESTS}|builds|jobs) {_WITHIN} ({_CI} )*X",
    f"what (is )?(wrong|happened|going on) (with|to|on)( {_CI})?$",
    f"what (is )?wrong with ({_CI} X|X {_CI})",
    f"({_CI}|is) {_RED} … (why|what happened)$",
    f"X (is )?{_RED} … why$",
    f"{_CI} (status|state|failure|failures)( {_WITHIN})?$",
    f"{_CI} (status|state) {_WITHIN} X",
    f"(status|state) of( {_CI}| latest| last)*$",
    f"what is (causing|making)( {_CI}| {_TESTS})* (to )?{_RED}$",
    f"^{_CI} is {_RED}$",
    words="go gone went turn start started keep keeps since long pull moment suite explain reason",
    dated=True,
)
IS_FLAKY = _kind(
    f"(is|was|does|did|has|are|how) ({_TESTS} )?X ({_TESTS} )?(been |just |known |to |be )*"
    f"{_FLAKY}( or not)?( {_WITHIN}( ci)?)?$",
    f"(is|was) X (known )?{_FLAKY} test$",
    f"(if|whether|know) X ({_TESTS} )?is (known )?{_FLAKY}",
    f"(why (is|does) )?X ({_TESTS} )?{_FLAKY}$",
    f"(how {_FLAKY} is|flakiness of|(flake|failure) (rate|history) (of|for)) ({_TESTS} )?X",
    f"(could|might|can) X ({_TESTS} )?be {_FLAKY}",
    f"(which|does) … X ({_TESTS} )?(fail|flake) ({_ERRATICALLY}|often)",
    f"(is|does) X ({_TESTS} )?(reliable|stable)$",
    f"^which does X ({_TESTS} )?(fail|flake)$",  # "How often" is read as "which".
    f"(is|was) (this|that|it) ({_TESTS} |failure )?(known )?{_FLAKY}$",
    words="failure real ci",
    dated=True,
)
FLAKY = _kind(
    f"{_FLAKIEST} {_TESTS}",
    f"{_TESTS} … {_FLAKIEST}",
    f"{_TESTS} … (fail|failing) {_ERRATICALLY}",
    "(flakes|flakiest|flakiness)",
    f"(what|anything) (is )?(been )?{_FLAKY}$",
    f"({_FLAKIEST} {_TESTS}|{_TESTS} … {_FLAKIEST}|flakes) … {_WITHIN} X",
    f"{_TESTS} {_WITHIN} X … {_FLAKIEST}",
    f"(top|which|are) X (most )?flakiest {_TESTS}|top X (most )?{_FLAKIEST}",
    words=f"{_SUITE} keep fail failing seen report",
    dated=True,
)
SLOWEST = _kind(
    f"{_SLOW} (running |unit |integration )?{_TESTS}",
    f"(why … )?({_TESTS}|test suite) … {_SLOW}",
    f"(slows|slowing|making|makes) … ({_TESTS}|suite)",
    f"({_SLOW} {_TESTS}|{_TESTS} … {_SLOW}) … {_WITHIN} X",
    f"{_TESTS} {_WITHIN} X … {_SLOW}",
    f"X (most )?(slowest|longest|expensive) (running )?{_TESTS}|slowest X {_TESTS}",
    f"how (long|slow) (does|is) X ({_TESTS} )?(take|run)?",
    f"{_TESTS} (by )?(duration|durations|runtime|timings)",
    words=f"{_SUITE} take takes taking run running down sorted ranked long average",
    dated=True,
)
_MODULES = {IS_FLAKY: "one_test", FLAKY: "flaky", SLOWEST: "slowest", RED: "red"}
BUILD_KINDS = tuple(_MODULES)

_DESCRIBED = (
    r"""["“]([^"”`]+)["”]"""
    r"|\bthe ((?:[\w/-]+ ){1,5}?)(?=(?:test|branch|build|pipeline|workflow)\b)"
    r"|(?<!\S)(\d{1,3}) (?=(?:most )?(?:slow|flak|longest|tests))"
)
_OWN_WORDS = FILLER.union(*(kind.vocabulary for kind in BUILD_KINDS))


def reworded(question: str) -> str:
    """Marks names that are plain words, as in "the refund total test", and spells out "isn't"."""

    def marked(found: re.Match[str]) -> str:
        name = found[found.lastindex or 0].strip()
        return found[0] if _OWN_WORDS.issuperset(name.lower().split()) else f"`{name}` "

    negated = r"(?i)\b(is|are|did|does)n['\u2019]?t\b"
    return re.sub(negated, r"\1 not", re.sub(_DESCRIBED, marked, question))


def builds_first(found: Sequence[Asked]) -> list[Asked]:
    """Other kinds take the "flaky" of "flaky tests" for a name."""
    taken = {word for each in found if each.kind in _MODULES for word in each.words}
    return sorted(found, key=lambda each: any(name.text.lower() in taken for name in each.names))
