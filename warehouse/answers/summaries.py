"""What a definition's author says it is for: the first sentence of its docstring or comment."""

import re

from warehouse.text.notices import notice_of
from warehouse.text.redaction import MARK

_MOST_CHARACTERS = 240
_SIGNATURE_END = re.compile(r":[ \t]*(?:#.*)?\n")
_DOCSTRING = re.compile(r"""\s*[ru]?(?:"{3}|'{3})((?s:.*?))(?:"{3}|'{3}|\Z)""")
_COMMENT = re.compile(r"\s*(?:/\*+|//[/!]?|\*(?=[\s/]|$)/?|#(?=\s|$))(.*?)(?:\*/)?\s*")
_SPHINX_ROLE = re.compile(r":\w+:`~?")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?](?=\s|$)")


def summary_of(definition: str) -> str | None:
    """None unless there is a short, whole sentence."""
    definition = definition.removeprefix(notice_of(definition))
    signature = _SIGNATURE_END.search(definition)
    docstring = signature and _DOCSTRING.match(definition, signature.end())
    lines = docstring[1].split("\n") if docstring else _leading_comment(definition)
    paragraph = re.split(
        r"\n\n|(?:^|\n)(?:@|:\w+(?: |: ))", "\n".join(map(str.strip, lines)).strip()
    )[0]
    end = _SENTENCE_END.search(paragraph)
    sentence = " ".join(_SPHINX_ROLE.sub("`", paragraph[: end.start() if end else None]).split())
    is_fit = " " in sentence and len(sentence) <= _MOST_CHARACTERS and MARK not in sentence
    return sentence if is_fit else None


def _leading_comment(definition: str) -> list[str]:
    lines = []
    for line in definition.split("\n"):
        if len(line) > _MOST_CHARACTERS or not (comment := _COMMENT.fullmatch(line)):
            break
        lines.append(comment[1])
    return lines
