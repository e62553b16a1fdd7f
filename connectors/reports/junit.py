"""JUnit XML, as pytest, jest, vitest, gotestsum and Surefire each write it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from msgspec.structs import replace

from connectors.reports.errors import UnreadableError
from warehouse.builds.logs import cleaned
from warehouse.builds.records import CaseName, Outcome, TestResult

# XML forbids these, but runners copy them from a test's output.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:x0*(?:[0-8bcef]|1[0-9a-f])|0*(?:[0-8]|1[124-9]|2\d|3[01]));",
    re.IGNORECASE,
)
_ESCAPES = re.compile(r"(?:\x1b|&#27;|&#x1[bB];|#x1B)\[[0-9;]*m")
_SUITES = ("testsuite", "testsuites")
_FAILURES = ("failure", "error")
_FAILURES_BEFORE_A_PASS = ("flakyFailure", "flakyError")
_FAILURES_AFTER_THE_FIRST = ("rerunFailure", "rerunError")
_LONGEST_SUITE_NAME = 4_000  # Each of its cases may be stored with a copy.
_SEVERITY = ("skipped", "passed", "failed")


class _Case(NamedTuple):
    attempts: list[TestResult]
    runner: str  # "pytest", "go" or "", which is all that repeated names depend on.


def read_junit(text: str) -> tuple[TestResult, ...]:
    """The totals in the file are ignored, since they disagree with its cases."""
    repeats: dict[CaseName, list[_Case]] = defaultdict(list)
    root = _parsed(text)
    for case in _cases(root):
        repeats[case.attempts[0].test].append(case)
    if not repeats and any(_count(root.get(each)) for each in ("tests", "failures", "errors")):
        raise UnreadableError("it counts tests or failures, but lists none")
    return tuple(
        replace(result, attempt=number) if number > 1 else result
        for cases in repeats.values()
        for number, result in enumerate(_attempts(cases), 1)
    )


def _parsed(text: str) -> Element:
    try:
        root: Element = fromstring(_FORBIDDEN.sub("", _ESCAPES.sub("", text)).lstrip())
    except DefusedXmlException:
        raise UnreadableError("it declares XML entities, which are refused") from None
    except ParseError as error:
        raise UnreadableError(f"its XML is broken or cut short ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _cases(root: Element) -> Iterator[_Case]:
    for suite in root.iter():
        if suite.tag not in _SUITES:
            continue
        if len(suite.get("name", "")) + len(suite.get("file", "")) > _LONGEST_SUITE_NAME:
            raise UnreadableError(f"a suite's name is over {_LONGEST_SUITE_NAME:,} characters long")
        runner = ""
        if "pytest" in (suite.get("name"), root.get("name", "").partition(" ")[0]):
            runner = "pytest"
        elif suite.find("properties/property[@name='go.version']") is not None:
            runner = "go"
        for case in suite.iterfind("testcase"):
            yield _Case(_results(case, _name(case, suite, runner)), runner)
        if any(child.tag in _FAILURES for child in suite):  # Of the suite as a whole.
            yield _Case(_results(suite, _name(suite, suite, runner)), runner)


def _name(case: Element, suite: Element, runner: str) -> CaseName:
    classname = case.get("classname") or ("" if runner == "pytest" else suite.get("name", ""))
    file, name = case.get("file") or suite.get("file") or "", case.get("name", "")
    if classname == "Test suite failed to run":
        file = file or name
    return CaseName(file.strip(), classname.strip(), name.strip())


def _results(case: Element, test: CaseName) -> list[TestResult]:
    if not len(case):  # As nearly all are.
        return [TestResult(test, "passed", _count(case.get("time")))]

    def failures(tags: tuple[str, ...]) -> list[TestResult]:
        found = (child for child in case if child.tag in tags)
        return [TestResult(test, "failed", message=_message(each)) for each in found]

    own = [each.message for each in failures(_FAILURES)]
    outcome: Outcome = "failed" if own else "passed" if case.find("skipped") is None else "skipped"
    message = "\n".join(filter(None, own)) or None
    result = TestResult(test, outcome, _count(case.get("time")), message=message)
    return [*failures(_FAILURES_BEFORE_A_PASS), result, *failures(_FAILURES_AFTER_THE_FIRST)]


def _attempts(cases: list[_Case]) -> list[TestResult]:
    if len(cases) == 1:
        return cases[0].attempts
    results = [result for case in cases for result in case.attempts]
    if cases[0].runner == "go":
        return results  # Failures come first, then the rerun that passed.
    if cases[0].runner == "pytest":
        return _pytest_attempts(results)
    # Different tests that share a title. One failing while another passes is no flake.
    return max(cases, key=lambda case: _SEVERITY.index(case.attempts[-1].outcome)).attempts


def _pytest_attempts(results: list[TestResult]) -> list[TestResult]:
    """An error in teardown gets a case of its own, and a rerun's failure looks like a pass."""
    attempts: list[TestResult] = []
    for result in results:
        is_teardown = (result.message or "").startswith("failed on teardown")
        if is_teardown and attempts and attempts[-1].outcome == "failed":
            message = f"{attempts[-1].message}\n{result.message}"
            attempts[-1] = replace(attempts[-1], message=message)
        else:
            attempts.append(result)
    *earlier, last = attempts
    return [*(replace(x, outcome="failed") if x.outcome == "passed" else x for x in earlier), last]


def _message(failure: Element) -> str:
    if len(failure) and any(each.tag in _SUITES for each in failure.iter()):
        raise UnreadableError("a failure holds a suite")  # Each level would repeat all below it.
    summary, details = failure.get("message", "").strip(), "".join(failure.itertext()).strip()
    is_repeated = summary == "Failed" or details.startswith(summary)
    return cleaned(details if details and is_repeated else f"{summary}\n{details}".strip())


def _count(text: str | None) -> float | None:
    """Surefire groups thousands with commas, and some locales write one for the point."""
    text = (text or "").strip()
    try:
        number = float(text.replace(",", "" if "." in text else "."))
    except ValueError:
        return None
    return number if math.isfinite(number) and number >= 0 else None
