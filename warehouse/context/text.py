"""A task's context and a repository's summary, as compact Markdown."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from warehouse.context.items import Context, Item, Section
from warehouse.context.modules import Module
from warehouse.context.summary import Located, Summary
from warehouse.memory.recall import fact_text
from warehouse.text.wording import age, counted
from warehouse.triage.fencing import code_block, defused

_HEADINGS: dict[Section, str] = {
    "memories": "Remembered",
    "conventions": "Conventions",
    "code": "Code",
    "related": "What it uses",
    "callers": "Callers",
    "routes": "Routes",
    "models": "Models",
    "similar": "Similar code",
    "tests": "Tests",
    "documents": "Documents",
}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MOST_DEPENDENCIES = 4


def context_text(context: Context) -> str:
    """With its notes, and within its budget."""
    at = f"at {context.commit[:7]}" if context.commit else "as on disk"
    lines = [f"# Context from {context.repo}, {at}", *(f"note: {_line(x)}" for x in context.notes)]
    for section, heading in _HEADINGS.items():
        if items := [each for each in context.items if each.section == section]:
            lines += ["", f"## {heading}", *(item_text(each, context.repo) for each in items)]
    if context.left_out:
        parts = (
            f"{x.section} {x.count}" + f" ({_line(', '.join(x.first))})" * bool(x.first)
            for x in context.left_out
        )
        lines += ["", f"Left out for the budget: {'; '.join(parts)}"]
    return "\n".join(lines)


@lru_cache(maxsize=1024)
def item_text(item: Item, repo: str) -> str:
    text = _CONTROLS.sub("", item.text)
    if item.form == "memory":
        return text
    where = f"{item.source}:" * (item.source != repo) + place_of(item)
    heading = _line(f"- {where} {item.title}")
    if item.form == "code" or (item.form == "quote" and item.source == repo):
        return "\n".join([heading, code_block(text.split("\n"), "")])
    if item.form == "quote":
        return "\n".join([heading, *_quoted(text)])
    return f"{heading}: {_line(text)}" if text else heading


def place_of(item: Item) -> str:
    first, last = item.start_line, item.end_line
    return item.path + f":{first}" * bool(first) + f"-{last}" * bool(last and last != first)


def summary_text(summary: Summary) -> str:
    """With its notes."""
    return _CONTROLS.sub("", "\n".join(_summary_lines(summary)))


def module_text(module: Module) -> str:
    uses = ", ".join(list(module.uses)[:_MOST_DEPENDENCIES])
    more = len(module.uses) - _MOST_DEPENDENCIES
    parts = (
        f"- {module.name} ({counted(module.files, 'file')}, {counted(module.lines, 'line')})",
        module.about and f": {defused(module.about, 140).rstrip('.')}",
        f"; offers {', '.join(module.symbols)}" * bool(module.symbols),
        uses and f"; uses {uses}" + f" and {more} more" * (more > 0),
    )
    return "".join(parts)


def _summary_lines(summary: Summary) -> Iterator[str]:
    yield f"# {summary.repo}"
    commit = summary.indexed_commit[:7] if summary.indexed_commit else "no commit"
    on_disk = "; shown as on disk" * summary.is_checkout
    yield f"Indexed at {commit}, {age(summary.age_seconds)}{on_disk}."
    yield from (f"note: {_line(note)}" for note in summary.notes)
    if about := summary.about:
        yield from ("", f"{about.place} says:", *_quoted(about.quote))
    sizes = (f"{x.name} {x.lines:,} lines in {counted(x.files, 'file')}" for x in summary.languages)
    yield from ("", f"{counted(summary.files, 'file')}. Code: {'; '.join(sizes) or 'none'}.")
    yield from _section("Modules", [*map(module_text, summary.modules)], summary.total_modules)
    for heading, listing in (
        ("Entry points", summary.entry_points),
        ("Most used", summary.most_used),
        ("Routes", summary.routes),
        ("Models", summary.models),
        ("Environment variables", summary.environment),
    ):
        yield from _section(heading, [*map(_located, listing.first)], listing.total)
    tests = summary.tests
    where = f"{tests.total:,} in {counted(tests.files, 'file')}, under {', '.join(tests.folders)}"
    yield from _section("Tests", [where] * bool(tests.files) + [*map(_located, tests.commands)])
    links = [f"- {x.direction} {x.repo} ({x.count:,} {x.through})" for x in summary.links]
    yield from _section("Linked repositories", links)
    yield from _section(
        "Folder overviews", [*map(fact_text, summary.overviews)], summary.total_overviews
    )
    yield from _section("Decisions", [*map(fact_text, summary.decisions)], summary.total_decisions)


def _section(heading: str, lines: Sequence[str], total: int = 0) -> Iterator[str]:
    if lines:
        yield from ("", f"## {heading}" + f" ({len(lines)} of {total:,})" * (total > len(lines)))
        yield from lines


def _located(each: Located) -> str:
    return _line(f"- {each.name}{f': {each.detail}' * bool(each.detail)} ({each.path}:{each.line})")


def _quoted(text: str) -> Iterator[str]:
    return (f"| {defused(line, 1000)}" for line in text.split("\n") if line.strip())


def _line(text: str) -> str:
    return _CONTROLS.sub("", " ".join(text.split()))
