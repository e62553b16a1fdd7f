"""Pages as Markdown, in which no one's text can become a link, a tag or a part of a diagram."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from warehouse.text.wording import printable
from warehouse.triage.fencing import link
from warehouse.wiki.model import Cited, Diagram, Span, Statement, WikiPage

MARKER = "<!-- Written by `lorehouse wiki`"

_ACTIVE = re.compile(r"[\\`*\[\]<>&|~$#@!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_OPENS_A_BLOCK = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= ))")
_LEGEND = (
    "**Verified**: from the code graph. **Inferred**: from a comment, a person, a heuristic or a"
    " model. **Needs review**: its evidence has changed."
)


def file_of(slug: str) -> str:
    return "README.md" if slug == "overview" else f"{slug}.md"


def page_markdown(page: WikiPage, contents: Sequence[WikiPage] = ()) -> str:
    """The overview ends with `contents`, and every other page leads back to it."""
    blocks = [f"# {_escaped(page.title)}"]
    if page.kind != "overview":
        blocks.append(f"[{_escaped(page.repo)}]({_relative(page, 'overview')})")
    for section in page.sections:
        if section.title:
            blocks.append(f"## {_escaped(section.title)}")
        if section.diagram:
            blocks += [_mermaid(section.diagram), _statement(page, section.diagram.caption)]
        if section.title:
            blocks.append("\n".join(_items(page, section.statements)))
        else:
            blocks += [_statement(page, each) for each in section.statements]
        if section.left_out:
            blocks.append(f"And {section.left_out:,} more.")
    if page.kind == "overview" and (others := [x for x in contents if x.slug != page.slug]):
        links = (f"[{_escaped(x.title)}]({_relative(page, x.slug)})" for x in others)
        blocks += ["## All pages", " · ".join(links), _LEGEND]
    return "\n\n".join(filter(None, blocks)) + "\n"


def place_of(cited: Cited, repo: str) -> str:
    source = f"{cited.source}:" * (cited.source != repo)
    place = source + cited.path + f":{cited.line}" * bool(cited.line)
    return f"{place} (memory {cited.memory})" if cited.memory else place


def _items(page: WikiPage, statements: Sequence[Statement]) -> Iterator[str]:
    for each in statements:
        yield f"- {_statement(page, each)}"
        yield from (f"  - {_statement(page, detail, each)}" for detail in each.details)


def _statement(page: WikiPage, statement: Statement, above: Statement | None = None) -> str:
    text = "".join(_span(page, each) for each in statement.spans).strip()
    label = f"**{statement.label}**" if statement.label == "Needs review" else statement.label
    label += f", {_escaped(statement.why)}" * bool(statement.why)
    sources = () if above and above.sources == statement.sources else statement.sources
    places = (link(_escaped(place_of(each, page.repo)), each.url) for each in sources)
    text = _OPENS_A_BLOCK.sub(r"\1\\\2", text)
    return f"{text} <sub>{' · '.join([label, *places])}</sub>"


def _span(page: WikiPage, span: Span) -> str:
    text = _code(span.text) if span.is_code else _escaped(span.text)
    return f"[{text}]({_relative(page, span.page)})" if span.page else text


def _relative(page: WikiPage, slug: str) -> str:
    return posixpath.relpath(f"/{file_of(slug)}", posixpath.dirname(f"/{file_of(page.slug)}"))


def _escaped(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", printable(text))


def _code(text: str) -> str:
    """A backtick of its own would close it."""
    return "`" + printable(text).replace("`", "'") + "`"


def _mermaid(diagram: Diagram) -> str:
    ids = {node.name: f"n{at}" for at, node in enumerate(diagram.nodes)}
    lines = [f'  {ids[node.name]}["{_label(node.name)}"]' for node in diagram.nodes]
    for edge in diagram.edges:
        text = f'|"{_label(edge.text)}"|' if edge.text else ""
        lines.append(f"  {ids[edge.origin]} -->{text} {ids[edge.target]}")
    lines += [f"  style {ids[x.name]} stroke-width:3px" for x in diagram.nodes if x.is_focus]
    return "\n".join(["```mermaid", "flowchart LR", *lines, "```"])


def _label(text: str) -> str:
    return re.sub(r"[^\w ./,()-]", lambda found: f"#{ord(found[0])};", printable(text))
