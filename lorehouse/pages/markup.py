"""Other people's text as HTML. All of it is escaped, and none of it can make a link or an image."""

import re
import textwrap
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from markupsafe import Markup, escape
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

_WEB_URL = re.compile(r"https?://[^\s/\\][^\x00-\x20]*", re.IGNORECASE)
_INLINE = re.compile(r"(`{1,2})([^`\n]+)\1|\[(\d{1,3})\]")
_FENCED = re.compile(r"^(`{3,})[^`\n]*\n(.*?)^\1[ \t]*$", re.MULTILINE | re.DOTALL)
_MOST_COLOURED_CHARACTERS = 40_000  # Some lexers take far longer than linear time.
_COLOURS = (
    (token.Comment, "comment"),
    (token.String.Doc, "comment"),
    (token.String, "string"),
    (token.Number, "string"),
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.Name.Function, "defined"),
    (token.Name.Class, "defined"),
    (token.Name.Decorator, "defined"),
)


def web_url(address: str | None) -> str | None:
    return address if address and _WEB_URL.fullmatch(address) else None


def sentence(text: str) -> str:
    """One of our messages, which begin in lower case. A leading name keeps its spelling."""
    first = text.partition(" ")[0]
    text = text[0].upper() + text[1:] if first.isalpha() else text
    return text if text.endswith((".", "?", "!")) else f"{text}."


def summary(comment: str) -> str:
    """Its first paragraph, without Sphinx's roles."""
    return re.sub(r"(?::\w+)+:`~?", "`", comment.partition("\n\n")[0][:1000])


def inline(text: str, sources: int = 0) -> Markup:
    """With `code`, and with [1] as a link to the first of `sources` on the same page."""
    parts, end = [], 0
    for found in _INLINE.finditer(text):
        if found[2]:
            marked = Markup("<code>{}</code>").format(found[2])
        elif 0 < (number := int(found[3])) <= sources:
            link = Markup('<a class="cite" href="#source-{0}" aria-label="Source {0}">{0}</a>')
            marked = link.format(number)
        else:
            continue
        parts += [text[end : found.start()], marked]
        end = found.end()
    return Markup().join([*parts, text[end:]])


def answer(text: str, sources: int) -> Markup:
    """Paragraphs, "- " lists and fenced blocks, which is all the markup that an answer has."""
    pieces, blocks = _FENCED.split(text), []
    for prose, code in zip(pieces[::3], [*pieces[2::3], None], strict=True):
        for paragraph in re.split(r"\n\s*\n", prose.strip()):
            for is_list, lines in groupby(paragraph.splitlines(), lambda x: x.startswith("- ")):
                if is_list:
                    items = (Markup("<li>{}</li>").format(inline(x[2:], sources)) for x in lines)
                    blocks.append(Markup("<ul>{}</ul>").format(Markup().join(items)))
                else:
                    blocks.append(Markup("<p>{}</p>").format(inline("\n".join(lines), sources)))
        if code is not None:
            blocks.append(Markup('<pre tabindex="0">{}</pre>').format(code))
    return Markup().join(blocks)


def highlighted(code: str, path: str) -> list[Markup]:
    """Each line, without the indent that all share."""
    code = textwrap.dedent(code.replace("\r\n", "\n"))
    name = path.rpartition("/")[2] if len(code) <= _MOST_COLOURED_CHARACTERS else ""
    lines: list[list[Markup]] = [[]]
    for _, kind, text in _lexer(name).get_tokens_unprocessed(f"{code}\n"):
        colour = next((name for family, name in _COLOURS if kind[: len(family)] == family), None)
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append([])
            span = Markup('<span class="{}">{}</span>')
            lines[-1].append(span.format(colour, part) if colour and part else escape(part))
    return [Markup().join(line) for line in lines[:-1]]


@lru_cache(maxsize=256)
def _lexer(file_name: str) -> Lexer:
    lexer: Lexer = TextLexer()
    with suppress(ClassNotFound):
        lexer = get_lexer_for_filename(file_name, startinline=True)
    return lexer
