"""Makes a job's log fit to store, and finds the lines that say what went wrong."""

import re

# Buildkite's timestamps and window titles end in BEL or ST; colours and cursor moves in a letter.
_ESCAPES = re.compile(
    r"\x1b[_\]][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[(#]?[0-~]"
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
# The more exact a sign, the earlier it comes.
_SIGNS = (
    r"^E {2,}\S|^\s*[\w.]*(Error|Exception)(: | \[)|^panic: |^\s*\S+\.go:\d+(:\d+)?: "
    r"|\berror( TS\d+|\[E\d+\])?: |^fatal: |: command not found|No space left|\bKilled\b"
    r"|(?i:out of memory|timed out|segmentation fault)",
    r"^\s*(--- )?(FAIL|FAILED|ERROR)\b|^\[ERROR\] +\S|^npm (ERR!|error) |^\s*● |^##\[error\]",
    r"(?i)\b(error|failed|failure|denied|refused|cannot|unable to)\b",
)
_RAISED = r"[\w.]*(Error|Exception): "
_ONLY_THE_EXIT = r"(?i)exit(ed with)? (code|status)|\b0 (errors?|failed|failures)"


def cleaned(text: str) -> str:
    """As a terminal would have left it, without colours and timestamps."""
    plain = _ESCAPES.sub("", text.encode(errors="replace").decode())
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in plain.split("\n"))
    return _TIMESTAMP.sub("", _CONTROLS.sub("", "\n".join(lines)))


def telling_lines(log: str, most: int = 4) -> list[tuple[int, str]]:
    """With their numbers. A log with no sign of an error is told by its end."""
    lines = [(n, line.rstrip()) for n, line in enumerate(log.split("\n"), 1) if line.strip()]
    specific = [each for each in lines if not re.search(_ONLY_THE_EXIT, each[1])]
    for sign in _SIGNS:
        if found := {line: n for n, line in specific if re.search(sign, line[:500])}:
            return sorted((n, line) for line, n in found.items())[-most:]
    return lines[-most:]


def failure_lines(message: str) -> list[tuple[int, str]]:
    """The one line, if any, that says why a test failed."""
    lines = [line.rstrip() for line in message.split("\n")]
    # pytest marks an error with "E", and the lines after the first only explain its values.
    marked = {n: line[1:].strip() for n, line in enumerate(lines, 1) if re.match("E( {2}|$)", line)}
    if lines[0].startswith("assert ") or (lines[0] and lines[0] in marked.values()):
        return [(1, lines[0])]
    openings = [(n, lines[n - 1]) for n, said in marked.items() if said and n - 1 not in marked]
    errors = [(n, lines[n - 1]) for n, said in marked.items() if re.match(_RAISED, said)]
    return errors[-1:] or openings[-1:] or telling_lines(message, 1)
