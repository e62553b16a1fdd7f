"""Google's Markdown export, made into what its author typed."""

import re

_IMAGE_DATA = re.compile(r"^\[image\d+\]: *<?data:.*\n?", re.MULTILINE)
_IMAGE = re.compile(r"!\[((?:\\.|[^\]\\\n]){0,1000})\](?:\[image\d+\]|\(<?data:[^)\s]*\))")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*$")
_HEADING = re.compile(r"(#{1,6} )(.*)")
_ANCHOR = re.compile(r"\{#[^{}]*\}$")
_ESCAPE_OR_CODE = re.compile(r"\\([!-/:-@\[-`{-~])|`[^`]+`")
_ESCAPED_BLOCK = re.compile(r"\s*\\(?:#|`\\?`|~\\?~)")


def cleaned_export(text: str) -> str:
    """Without inline images, and without the escapes that would hide `pending_qa` from search."""
    lines, fence = [], ""
    for line in _IMAGE_DATA.sub("", text.replace("\r\n", "\n")).split("\n"):
        found = _FENCE.match(line)
        lines.append(line if fence or found else _prose(line))
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence):
            fence = ""
    return "\n".join(lines).rstrip() + "\n"


def _prose(line: str) -> str:
    line = _IMAGE.sub(r"\1", line).replace("&nbsp;", " ").rstrip()
    if heading := _HEADING.match(line):
        line = heading[1] + _ANCHOR.sub("", heading[2]).replace("**", "").strip()
    # Two escapes stay: one that keeps a line from opening a section, and a table cell's bar.
    kept = line.index("\\") + 2 if _ESCAPED_BLOCK.match(line) else 0
    bar = "|" if line.startswith("|") else None
    return line[:kept] + _ESCAPE_OR_CODE.sub(
        lambda each: each[0] if each[1] in (None, bar) else each[1], line[kept:]
    )
