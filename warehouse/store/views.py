"""The SQL views that people and programs query. Their names and columns are a promise."""

from warehouse.store.build_tables import BUILD_VIEWS
from warehouse.store.document_tables import DOCUMENT_VIEWS
from warehouse.store.drive_tables import DRIVE_VIEWS
from warehouse.store.error_tables import ERROR_VIEWS
from warehouse.store.fact_tables import FACT_VIEWS
from warehouse.store.graph_views import GRAPH_VIEWS
from warehouse.store.memory_tables import MEMORY_VIEWS
from warehouse.store.pull_tables import PULL_VIEWS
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
    "documents": View(
        "One text that is not in a repository, such as a pull request. `files` has its text.",
        "select source, path, title, url, to_timestamp(seconds) as changed_at"
        " from stored_documents",
    ),
    **GRAPH_VIEWS,
    **FACT_VIEWS,
    **BUILD_VIEWS,
    **PULL_VIEWS,
    **ERROR_VIEWS,
    **DOCUMENT_VIEWS,
    **DRIVE_VIEWS,
    **MEMORY_VIEWS,
}
