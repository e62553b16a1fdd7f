"""What a project is. Such a question has no word to search for, and its README answers it."""

import re
from collections.abc import Sequence

from warehouse.answers.answer import Answer, Citation
from warehouse.answers.passages import fenced
from warehouse.answers.quoting import Span, citations
from warehouse.store.snapshot import Snapshot, literals, read
from warehouse.workspace import Workspace

_THIS = r"(?:this|the|our) (?:project|repo|repository|codebase|code base|library|app|service)"
_IT = rf"(?:{_THIS}|(?P<name>[\w.-]+))"
_PHRASINGS = (
    rf"what does {_IT} do",
    rf"what(?: is|'s|s) {_IT}(?: (?:for|about|all about))?",
    rf"what(?: is|'s|s) the (?:purpose|point|goal) of {_IT}",
    rf"(?:describe|explain|summari[sz]e|tell me about|(?:give me )?(?:an )?overview of) {_IT}",
)
# Not a heading, a badge, a tag, a directive or a rule.
_PROSE = re.compile(r"[>*_\s]*(?:\[(?!!)|`)?[^\W\d_]\S*(?: \S+){2}")
_QUOTED_LINES = 14
_MOST_REPOS = 3


def overview_answer(
    workspace: Workspace, question: str, scope: Sequence[str] | None
) -> Answer | None:
    """None if the question is of another kind, or there is no README."""
    text = " ".join(question.lower().replace("\u2019", "'").split()).rstrip("?.! ")
    if not (asked := next(filter(None, (re.fullmatch(x, text) for x in _PHRASINGS)), None)):
        return None
    visible = [name for name in workspace.settings().repos if scope is None or name in scope]
    repos = [name for name in visible if asked["name"] in (None, name.lower())]
    return read(workspace, repos, _from_readmes) if 0 < len(repos) <= _MOST_REPOS else None


def readme_openings(snapshot: Snapshot, repos: Sequence[str]) -> list[Citation]:
    """How each repository that has a README introduces itself."""
    rows = snapshot.rows(
        rf"""select distinct on (source) source, path, text from stored_files
             where regexp_full_match(lower(path), 'readme(\.\w+)?')
               and source in ({literals(repos or [""])}) order by source, path"""
    )
    spans = [Span(source, path, *_opening(text.split("\n"))) for source, path, text in rows]
    return list(filter(None, citations(snapshot, spans)))


def _from_readmes(snapshot: Snapshot) -> Answer | None:
    cited = readme_openings(snapshot, list(snapshot.repos))
    if not cited:
        return None
    lead = f"This is what `{cited[0].path}` of {cited[0].source} says [1]:"
    others = [f"For {each.source}, see [{n}]." for n, each in enumerate(cited[1:], 2)]
    return Answer(True, "\n\n".join([lead, fenced(cited[0].quote), *others]), cited, [])


def _opening(lines: list[str]) -> tuple[int, int]:
    """The first and last line of the first paragraphs of prose."""
    first = next((at for at, line in enumerate(lines) if _PROSE.match(line)), 0)
    window = [*lines, ""][first : first + _QUOTED_LINES + 1]
    ends = [at for at, line in enumerate(window) if at and not line.strip()]
    return first + 1, first + (ends[:2] or [_QUOTED_LINES])[-1]
