"""What a worker process does with one file: parse it, and cut it into chunks."""

from typing import Any, NamedTuple

from warehouse.graph.extraction import extract
from warehouse.graph.facts import FUNCTION_KINDS, Facts, decode_facts, encode_facts
from warehouse.graph.languages import language_of
from warehouse.search.chunks import Span, chunk_file

CPU_SECONDS_PER_FILE = 10


class Job(NamedTuple):
    path: str
    text: str
    known_facts: bytes | None  # From an earlier parse of the same blob.


class Analysis(NamedTuple):
    new_facts: bytes | None
    rows: dict[str, list[tuple[Any, ...]]]  # By table.


def analyse(job: Job) -> Analysis:
    if job.known_facts:
        return Analysis(None, _rows(job, decode_facts(job.known_facts)))
    if language := language_of(job.path):
        facts = extract(language, job.text)
        return Analysis(encode_facts(facts), _rows(job, facts))
    return Analysis(None, _rows(job, Facts()))


def analyse_as_text(job: Job) -> Analysis:
    """For a file on which `analyse` crashed or ran out of time."""
    problem = f"the parser crashed or took over {CPU_SECONDS_PER_FILE} s: searchable as text only"
    facts = Facts(problem=problem)
    return Analysis(encode_facts(facts), _rows(job, facts))


def _rows(job: Job, facts: Facts) -> dict[str, list[tuple[Any, ...]]]:
    path, language = job.path, language_of(job.path)
    shown = [each for each in facts.definitions if "hidden" not in each.flags]
    # A field that a method assigns would cut that method's chunk in two.
    outlined = (each for each in shown if each.kind != "field")
    outline = [Span(d.qualified_name, d.kind, d.start_line, d.end_line) for d in outlined]
    rows: dict[str, list[tuple[Any, ...]]] = {
        "chunks": [(path, *chunk) for chunk in chunk_file(path, job.text, outline)],
        "partial_files": [(path, facts.problem)] if facts.problem else [],
    }
    if language:
        rules = language.rules()
        rows["modules"] = [(path, language.family, rules.package_of(path, facts))]
        functions = {each.key for each in shown if each.kind in FUNCTION_KINDS}
        rows["symbols"] = [
            (
                *(path, d.key, d.name, d.qualified_name, d.kind, d.parent),
                *(d.line, d.start_line, d.end_line, d.signature, d.doc, rules.is_test(path, d)),
                *(d.parent not in functions, language.family),
            )
            for d in shown
        ]
    return rows
