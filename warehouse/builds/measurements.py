"""What is known of a coverage report without reading its lines."""

from msgspec import Struct

from warehouse.builds.records import Measured


class Summary(Struct, frozen=True, array_like=True):
    contexts: list[str]
    files: list[str]
    shares_lines: bool  # Whether any line is credited to two named contexts.


def summary_of(measured: Measured) -> Summary:
    shares_lines = any(
        sum(bool(measured.contexts[each]) for each in group.contexts[:3]) > 1
        for groups in measured.files.values()
        for group in groups
    )
    return Summary(measured.contexts, sorted(measured.files), shares_lines)
