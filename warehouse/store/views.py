"""The SQL views that people and programs query. Their names and columns are a promise."""

from warehouse.store.fact_tables import FACT_VIEWS
from warehouse.store.schema import View

VIEWS = {
    "sources": View("One synced source.", "select * from stored_sources"),
    "files": View(
        "One indexed file. `text` is decoded and redacted; `size` is the blob's, in bytes.",
        "select source, path, blob, size, language, role, lines, redactions, text"
        " from stored_files",
    ),
    "problems": View(
        "One file that was `skipped`, or indexed but only `partly parsed`, with the reason.",
        """select source, path, 'skipped' as outcome, reason from stored_skipped_files
           union all
           select source, path, 'partly parsed', reason from stored_partial_files""",
    ),
    "chunks": View(
        "One searchable passage: a symbol, a section or a window of lines.",
        "select source, path, start_line, end_line, kind, name from stored_chunks",
    ),
    "symbols": View(
        "One definition. `line` is that of its name; `id` stays the same when lines move.",
        """select source as repo, source || ':' || path || '#' || key as id, path, name,
                  qualified_name, kind, line, start_line, end_line, signature, doc, is_test
           from stored_symbols""",
    ),
    "calls": View(
        "One resolved call, with the lines of the called name and of the definition's name.",
        """select r.source as repo, r.path, r.line, r.name, s.path as target_path,
                  s.line as target_line, r.source || ':' || r.path || '#' || r.owner as caller_id,
                  s.source || ':' || s.path || '#' || s.key as target_id
           from stored_refs r
           join stored_symbols s
             on (s.source, s.path, s.key) = (r.source, r.target_path, r.target_key)
           where r.resolved and r.kind in ('call', 'decorator')""",
    ),
    **FACT_VIEWS,
}
