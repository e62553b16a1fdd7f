"""The tables and views of remembered facts."""

from warehouse.store.schema import Table, View

MEMORY_TABLES = {
    "memories": Table(
        "id varchar, repo varchar, text varchar, kind varchar, status varchar, withheld boolean,"
        "author varchar, authority varchar, confidence double, subject varchar, value varchar,"
        "reviewer varchar, origin varchar, created bigint, verified bigint",
        "id",
    ),
    "memory_anchors": Table(
        "id varchar, repo varchar, path varchar, symbol varchar, start_line integer,"
        "end_line integer, commit varchar",
        "id",
    ),
}

MEMORY_VIEWS = {
    "memories": View(
        "One remembered fact, `suggested` or `kept`, as of the last sync. It is `withheld` while"
        " it disagrees with another.",
        """select source, repo, id, text, kind, status, withheld, author, authority, confidence,
                  subject, value, reviewer, origin, to_timestamp(created) as created_at,
                  to_timestamp(verified) as verified_at
           from stored_memories""",
    ),
    "memory_anchors": View(
        "One piece of a fact's evidence, where it was last verified. `symbol_id` is an `id` of"
        " `symbols`, or null if the indexed code has no such symbol there.",
        """select a.source, a.repo, a.id as memory_id, a.path, nullif(a.symbol, '') as symbol,
                  s.source || ':' || s.path || '#' || s.key as symbol_id,
                  a.start_line, a.end_line, a."commit"
           from stored_memory_anchors a
           left join stored_symbols s on s.source = a.repo and s.path = a.path and s.key = a.symbol
        """.strip(),
    ),
}
