"""The tables as they are stored. People query the views over them, in `views.py`."""

from warehouse.store.build_tables import BUILD_TABLES
from warehouse.store.document_tables import DOCUMENT_TABLES
from warehouse.store.drive_tables import DRIVE_TABLES
from warehouse.store.error_tables import ERROR_TABLES
from warehouse.store.fact_tables import FACT_TABLES
from warehouse.store.memory_tables import MEMORY_TABLES
from warehouse.store.pull_tables import PULL_TABLES
from warehouse.store.schema import Table

TABLES = {
    "files": Table(
        "path varchar, blob varchar, size bigint, language varchar, role varchar, lines integer,"
        "redactions integer, text varchar",
        group_rows=64,
    ),
    "skipped_files": Table("path varchar, blob varchar, reason varchar"),
    "partial_files": Table("path varchar, reason varchar"),
    "parses": Table("id varchar, facts blob", key="id", group_rows=8),
    "chunks": Table(
        "path varchar, start_line integer, end_line integer, kind varchar, name varchar"
    ),
    "modules": Table("path varchar, family varchar, package varchar"),
    "symbols": Table(
        "path varchar, key varchar, name varchar, qualified_name varchar, kind varchar,"
        "parent varchar, line integer, start_line integer, end_line integer, signature varchar,"
        "doc varchar, is_test boolean, reachable_by_name boolean, family varchar",
        group_rows=4096,
    ),
    # Edges name their ends by key, so that moving lines in one file relinks no other.
    "refs": Table(
        "path varchar, line integer, name varchar, owner varchar, kind varchar,"
        "target_path varchar, target_key varchar, external varchar, resolved boolean,"
        "by_name boolean, family varchar",
        group_rows=65_536,
    ),
    "overrides": Table(
        "path varchar, method_path varchar, method_key varchar, base_path varchar,"
        "base_key varchar, external varchar"
    ),
    "link_reads": Table("path varchar, reads blob"),
    "commits": Table(
        "commit varchar, path varchar, author varchar, seconds bigint, subject varchar",
        key="commit",
    ),
    # How many commits of the same second came before each, where any did.
    "commit_ties": Table("commit varchar, earlier bigint", key="commit"),
    "owners": Table("path varchar, owners varchar, rules_blob varchar"),
    "published_names": Table("repo varchar, family varchar, name varchar", "repo", shared=True),
    "imported_modules": Table("repo varchar, family varchar, module varchar", "repo", shared=True),
    "cross_links": Table(
        "repo varchar, external varchar, target_repo varchar, target_path varchar,"
        "target_key varchar, resolved boolean",
        "repo",
        shared=True,
    ),
    "documents": Table("path varchar, title varchar, url varchar, seconds bigint"),
    # The state in which each item of a service was last fetched.
    "stamps": Table("item varchar, stamp varchar", "item"),
    **FACT_TABLES,
    **BUILD_TABLES,
    **PULL_TABLES,
    **ERROR_TABLES,
    **DOCUMENT_TABLES,
    **DRIVE_TABLES,
    **MEMORY_TABLES,
}
