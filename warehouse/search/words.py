"""From text to index terms. Files and questions take the same steps, so that they meet."""

import re
from collections.abc import Sequence

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

# Thai, kana, Han and Hangul: indexed by the character, and searched by pairs of them.
UNSPACED_SCRIPTS = "\u0e01-\u0e4e\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
COMBINING_ACCENTS = "\u0300-\u036f"

# Each pattern must mean the same to Python's re and to Arrow's RE2.
_CASE_RULES = (
    (r"([a-z0-9])([A-Z])", r"\1 \2"),  # parseURL
    (r"([A-Z])([A-Z](?:[a-z][a-z]|[a-rt-z]))", r"\1 \2"),  # HTTPServer, but not URLs
)
_SCRIPT_RULES = (
    (f"[{COMBINING_ACCENTS}]", ""),
    (f"([{UNSPACED_SCRIPTS}])", r" \1 "),
)
_LONGEST_WORD_BYTES = 48


def analyzer() -> TextAnalyzer:
    """Turns spaced text into lower-case stems without accents."""
    return (
        TextAnalyzerBuilder(Tokenizer.simple())
        .filter(Filter.remove_long(_LONGEST_WORD_BYTES))
        .filter(Filter.lowercase())
        .filter(Filter.ascii_fold())
        .filter(Filter.stemmer("english"))
        .build()
    )


_ANALYZER = analyzer()


def stems(text: str) -> list[str]:
    return _ANALYZER.analyze(spaced(text))


def spaced(text: str) -> str:
    """Put spaces between the words of identifiers and unspaced scripts, keeping the lines."""
    is_ascii = text.isascii()
    if is_ascii and text.islower():
        return text
    for pattern, replacement in _CASE_RULES if is_ascii else _SCRIPT_RULES + _CASE_RULES:
        text = re.sub(pattern, replacement, text)
    return text


def all_spaced(texts: Sequence[str]) -> list[str]:
    return [spaced(text) for text in texts]


def all_spaced_by_arrow(texts: Sequence[str]) -> list[str]:
    """Ten times as fast, for those who can afford to import pyarrow."""
    import pyarrow as pa
    import pyarrow.compute as pc

    column = pa.array(texts, pa.large_string())
    is_ascii = all(map(str.isascii, texts))
    for pattern, replacement in _CASE_RULES if is_ascii else _SCRIPT_RULES + _CASE_RULES:
        column = pc.replace_substring_regex(column, pattern, replacement)
    return list(column.to_pylist())


def symbol_key(identifier: str) -> str:
    """One spelling for `RouteTable`, `route_table` and `routetable`."""
    return identifier.replace("_", "").replace("-", "").lower()
