"""The prints of one repository's functions: the costly part, made to be stored."""

from collections.abc import Sequence

import msgspec

from warehouse.findings.duplicates.prints import FEWEST_LINES, prints_in
from warehouse.findings.parsed import OWN_CODE, parsed_files
from warehouse.graph.facts import FUNCTION_KINDS
from warehouse.graph.queries.graph import Graph
from warehouse.store.snapshot import literals

VERSION = 1  # Raise it when the same file would give other prints.


class Body(msgspec.Struct, frozen=True, array_like=True, gc=False):
    path: str
    blob: str
    key: str
    start_line: int
    end_line: int
    exact: str
    renamed: str  # Also tells the families of languages apart.


def bodies_of(graph: Graph, repo: str, known: Sequence[Body] = ()) -> list[Body]:
    """A file that `known` has bodies of is not read again while its blob is the same."""
    rows = graph.snapshot.rows(
        f"""select path, blob, family, list((line, start_line, end_line, key) order by line, key)
            from stored_symbols join {OWN_CODE} using (source, path)
            where source = ? and kind in ({literals([*FUNCTION_KINDS, "property"])})
              and not is_test and end_line - start_line + 1 >= {FEWEST_LINES}
            group by all""",
        [repo],
    )
    files = {path: rest for path, *rest in rows}
    bodies = [each for each in known if each.path in files and files[each.path][0] == each.blob]
    for file in parsed_files(graph.snapshot, repo, files.keys() - {each.path for each in bodies}):
        blob, family, functions = files[file.path]
        by_end = {end: (line, start, key) for line, start, end, key in reversed(functions)}
        # A callback that ends on the same line as its function comes later, and is no symbol.
        for each in sorted(prints_in(file)):
            if each.end_line in by_end and by_end[each.end_line][0] <= each.body_line:
                _, start, key = by_end.pop(each.end_line)
                renamed = f"{family}:{each.renamed}"
                bodies.append(Body(file.path, blob, key, start, each.end_line, each.exact, renamed))
    return sorted(bodies, key=lambda each: (each.path, each.start_line, each.key))
