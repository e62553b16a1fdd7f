"""The tables and views of pull requests."""

from warehouse.store.schema import Table, View

# The key `pull` is the path of the pull request's document, such as "pull/12".
PULL_TABLES = {
    "pulls": Table(
        "pull varchar, number integer, title varchar, body varchar, author varchar, state varchar,"
        "draft boolean, head_repo varchar, head_ref varchar, head_commit varchar, base_ref varchar,"
        "base_commit varchar, merge_commit varchar, labels varchar, url varchar, created bigint,"
        "updated bigint, closed bigint, merged bigint, files_capped boolean",
        "pull",
        group_rows=1024,
    ),
    "pull_files": Table(
        "pull varchar, number integer, path varchar, previous_path varchar, status varchar,"
        "additions integer, deletions integer",
        "pull",
    ),
    "pull_comments": Table(
        "pull varchar, number integer, id bigint, kind varchar, author varchar,"
        "association varchar, body varchar, verdict varchar, path varchar, line integer,"
        "commit varchar, reply_to bigint, url varchar, created bigint",
        "pull",
        group_rows=1024,
    ),
}

PULL_VIEWS = {
    "pulls": View(
        "One pull request: `open`, `closed` or `merged`. With `files_capped`, `pull_files` may"
        " lack some of its files.",
        """select source, number, title, body, author, state, draft, head_repo, head_ref,
                  head_commit, base_ref, base_commit, merge_commit,
                  string_split(nullif(labels, ''), chr(10)) as labels, url,
                  to_timestamp(created) as created_at, to_timestamp(updated) as updated_at,
                  to_timestamp(closed) as closed_at, to_timestamp(merged) as merged_at, files_capped
           from stored_pulls""",
    ),
    "pull_files": View(
        "One file that a pull request changes.",
        "select source, number, path, previous_path, status, additions, deletions"
        " from stored_pull_files",
    ),
    "pull_reviews": View(
        "One submitted review, with its verdict, such as `approved` or `changes_requested`.",
        """select source, number, id, author, association, verdict, body, "commit", url,
                  to_timestamp(created) as submitted_at
           from stored_pull_comments where kind = 'review'""",
    ),
    "pull_comments": View(
        "One comment on a pull request. One on the diff has a `path`, and a `line` of `commit`.",
        """select source, number, id, author, association, body, path, line, "commit", reply_to,
                  url, to_timestamp(created) as created_at
           from stored_pull_comments where kind = 'comment'""",
    ),
}
