"""The marks round what `setup-agent` writes into AGENTS.md."""

from collections.abc import Sequence

BEGIN, END = "<!-- lorehouse:begin -->", "<!-- lorehouse:end -->"


def own_lines(lines: Sequence[str]) -> range:
    """Their numbers, with the marks."""
    numbers = {text.strip(): number for number, text in enumerate(lines, 1)}
    return range(numbers[BEGIN], numbers[END] + 1) if {BEGIN, END} <= numbers.keys() else range(0)
