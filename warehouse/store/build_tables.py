"""The tables and views of builds and their test results."""

from warehouse.store.schema import Table, View

# Times are seconds since 1970. Results and coverage are keyed by report, so that one more shard
# rewrites none of the others.
BUILD_TABLES = {
    "builds": Table(
        "build varchar, number bigint, pipeline varchar, attempt integer, commit varchar,"
        "branch varchar, pull_request bigint, base_branch varchar, state varchar, message varchar,"
        "url varchar, created double, finished double, whole_suite boolean",
        key="build",
    ),
    "build_jobs": Table(
        "build varchar, job varchar, name varchar, state varchar, attempt integer,"
        "retried boolean, soft_failed boolean, exit_status bigint, shard integer, shards integer,"
        "url varchar, started double, finished double, log_tail varchar",
        key="build",
        group_rows=1024,
        history=True,
    ),
    # Reports of one lane ran in the same surroundings, so a later one overrules an earlier.
    "build_reports": Table(
        "build varchar, report varchar, job varchar, name varchar, lane varchar, attempt integer,"
        "format varchar, digest varchar, tests integer, problem varchar",
        key="build",
    ),
    "test_results": Table(
        "report varchar, test varchar, attempt integer, outcome varchar, seconds double,"
        "message varchar",
        key="report",
        group_rows=131_072,
        history=True,
    ),
    # A test with no id, as when builds came before the code, is resolved when it is read.
    "test_ids": Table("test varchar, id varchar", key="test"),
    "coverage_reports": Table("report varchar, summary blob", "report", group_rows=4, history=True),
    "coverage_lines": Table(
        "report varchar, path varchar, lines blob", "report", group_rows=128, history=True
    ),
}

BUILD_VIEWS = {
    "builds": View(
        "One run of a pipeline or workflow, in its latest state.",
        """select source, build, number, pipeline, attempt, "commit", branch, pull_request, state,
                  message, url, to_timestamp(created) as created_at,
                  to_timestamp(finished) as finished_at
           from stored_builds""",
    ),
    "build_jobs": View(
        "One attempt at one job. `log_tail` is the redacted end of a failed job's log.",
        """select source, build, job, name, state, attempt, retried, soft_failed, exit_status,
                  shard, shards, url, to_timestamp(started) as started_at,
                  to_timestamp(finished) as finished_at, log_tail
           from stored_build_jobs""",
    ),
    "build_reports": View(
        "One JUnit or coverage file of a build. `problem` says why it could not be read.",
        "select source, build, job, name, format, tests, problem from stored_build_reports",
    ),
    "test_results": View(
        "One attempt at one test. `test_id` is null until a build is stored after the test's file.",
        """select t.source, r.build, r.job, b."commit", b.branch,
                  to_timestamp(b.created) as created_at, i.id as test_id,
                  split_part(t.test, chr(31), 2) as classname,
                  split_part(t.test, chr(31), 3) as name, t.attempt, t.outcome, t.seconds, t.message
           from stored_test_results t
           join stored_build_reports r on (r.source, r.report) = (t.source, t.report)
           join stored_builds b on (b.source, b.build) = (r.source, r.build)
           left join stored_test_ids i on i.source = t.source and i.test = t.test""",
    ),
}
