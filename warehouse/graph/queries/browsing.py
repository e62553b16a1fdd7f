"""For someone who is looking around: symbols by a part of their name, and their text."""

from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import Graph, Symbol
from warehouse.store.snapshot import literals


def symbols_like(graph: Graph, text: str, limit: int) -> list[Symbol]:
    """Those with every word in their name or path. Exact names come first, and tests last."""
    words = text.lower().split()
    place = "lower(source || ':' || path || ':' || qualified_name)"
    rows = graph.snapshot.rows(
        f"""select source, path, key from stored_symbols
            where source in ({literals(graph.repos)})
            {f"and contains({place}, ?) " * len(words)}
            order by ? not in (lower(name), lower(qualified_name)), is_test,
                     not contains(lower(name), ?), length(qualified_name), source, path, key
            limit {limit}""",
        [*words, " ".join(words), words[-1] if words else ""],
    )
    return list(graph.symbols(Node(*row) for row in rows).values())


def most_used(graph: Graph, limit: int) -> list[Symbol]:
    """The classes and functions that the most other files of their repository refer to."""
    rows = graph.snapshot.rows(
        f"""select s.source, s.path, s.key from stored_refs r
            join stored_symbols s on (s.source, s.path, s.key) = (r.source, target_path, target_key)
            join stored_files f on (f.source, f.path) = (s.source, s.path)
            where r.source in ({literals(graph.repos)}) and resolved and r.path != s.path
              and s.kind in ('class', 'function', 'method') and f.role != 'test'
            group by all order by count(distinct r.path) desc, 1, 2, 3 limit {limit}"""
    )
    return list(graph.symbols(Node(*row) for row in rows).values())


def lines_of(graph: Graph, symbol: Symbol) -> list[str]:
    sql = "select text from files where source = ? and path = ?"
    [(text,)] = graph.snapshot.rows(sql, [symbol.repo, symbol.path])
    return str(text).split("\n")[symbol.start_line - 1 : symbol.end_line]
