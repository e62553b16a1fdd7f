"""The tables that remember a Drive folder's tree."""

from warehouse.store.schema import Table, View

DRIVE_TABLES = {
    # Every folder, shortcut and file that the root leads to.
    "drive_items": Table(
        "id varchar, parent varchar, name varchar, media_type varchar, drive varchar,"
        "resource_key varchar, target varchar, target_key varchar, created bigint,"
        "modified bigint, revision varchar, size bigint, can_download boolean, url varchar,"
        "path varchar",
        key="id",
    ),
}
DRIVE_VIEWS = {
    "drive_items": View(
        "One folder, shortcut or file below a Drive source's folder, readable or not.",
        """select source, id, path, media_type, size, to_timestamp(modified) as modified_at, url
           from stored_drive_items""",
    ),
}
