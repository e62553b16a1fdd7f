"""Google Drive: a folder's tree, kept current by the changes feed, and its documents."""
