"""The tables and views of errors and their frames."""

from warehouse.store.schema import Table, View

# The key `issue` is the service's id.
ERROR_TABLES = {
    "errors": Table(
        "issue varchar, short_id varchar, title varchar, culprit varchar, level varchar,"
        "status varchar, substatus varchar, events bigint, users bigint, first_seen bigint,"
        "last_seen bigint, first_release varchar, url varchar",
        "issue",
    ),
    # `seen` is the issue's `last_seen` when we asked. `event` is JSON, or null if it had none.
    "error_events": Table(
        "issue varchar, seen bigint, release varchar, commit varchar, environment varchar,"
        "transaction varchar, event varchar",
        "issue",
        group_rows=512,
    ),
    # `basis` is the version of the repository that an issue's places are in.
    "error_bases": Table("issue varchar, basis varchar", "issue"),
    "error_places": Table(
        "issue varchar, depth integer, repo varchar, path varchar, key varchar, line integer",
        "issue",
    ),
    "error_merges": Table("issue varchar, short_id varchar, survivor varchar", "issue"),
}

ERROR_VIEWS = {
    "errors": View(
        "One Sentry issue: `unresolved`, `resolved` or `ignored`. The counts are for its whole"
        " life. `release`, `commit`, `environment` and `transaction` are of its latest event.",
        """select source, issue as id, short_id, title, culprit, level, status, substatus, events,
                  users, to_timestamp(first_seen) as first_seen_at,
                  to_timestamp(last_seen) as last_seen_at, first_release, "release", "commit",
                  environment, "transaction", url
           from stored_errors left join stored_error_events using (source, issue)""",
    ),
    "error_frames": View(
        "One frame of an issue's latest event, as a place in today's code. `depth` 0 is the"
        " nearest to where the root cause was raised.",
        """select source, issue as id, short_id, status, depth, repo, path, line,
                  repo || ':' || path || '#' || key as symbol_id
           from stored_error_places join stored_errors using (source, issue)
           where repo in (select source from stored_sources)""",
    ),
}
