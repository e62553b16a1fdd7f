import pytest

from connectors.http.errors import RateLimitedError, UnavailableError
from tests.support.loopback import Answer

NUMBERS = "select number from pulls order by number"


def test_a_pull_request_is_stored_with_its_discussion(github, source):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    renamed = {"filename": "new.py", "previous_filename": "old.py", "status": "renamed"}
    merged = github.add_pull("Round totals", f"Use {secret}", [renamed], labels=[{"name": "bug"}])
    github.remark(merged, "Fine.", state="APPROVED", commit_id="c1")
    github.remark(merged, "Not sent yet.", state="PENDING")
    outdated = {"line": None, "original_line": 7, "commit_id": "c2", "original_commit_id": "c1"}
    first = github.remark(merged, "Why?", path="new.py", **outdated)
    github.remark(merged, "Thanks.", user=None)
    github.remark(merged, "Tax.", path="new.py", line=9, commit_id="c2", in_reply_to_id=first["id"])
    merged |= {"state": "closed", "merged_at": merged["updated_at"]}
    github.add_pull(draft=True, user=None)["head"]["repo"] = None
    source.pull()

    columns = "state, draft, author, head_repo, head_ref, base_ref, merge_commit, labels"
    assert source.rows(f"select {columns} from pulls order by number") == [
        ("merged", False, "dev", "acme/shop", "topic-1", "main", "e" * 40, ["bug"]),
        ("open", True, None, None, "topic-2", "main", None, None),
    ]
    files = "select path, previous_path, status from pull_files where number = 1"
    assert source.rows(files) == [("new.py", "old.py", "renamed")]
    assert source.rows("select verdict, body from pull_reviews") == [("approved", "Fine.")]
    assert source.rows("select body, line, commit from pull_comments order by created_at") == [
        ("Why?", 7, "c1"),
        ("Thanks.", None, None),
        ("Tax.", 9, "c2"),
    ]
    [(text, role)] = source.rows("select text, role from files where path = 'pull/1'")
    assert role == "discussion" and "on new.py:7\n\nWhy?\n\nreviewer replied: Tax." in text
    assert secret not in text + str(source.rows("select body from pulls"))


def test_only_what_changed_is_fetched_again(github, source):
    old, *_ = [github.add_pull() for _ in range(3)]
    github.remark(old, "Withdrawn later.")
    source.pull()
    assert not source.has_news()
    old["_issues/comments"].clear()
    github.remark(old, "A late thought.")
    assert source.has_news()
    source.pull()
    assert github.paths("files") == ["/api/v3/repos/acme/shop/pulls/1/files"]
    assert source.column("select body from pull_comments") == ["A late thought."]
    assert source.column(NUMBERS) == [1, 2, 3]


def test_the_backfill_is_bounded_and_can_be_deepened(github, source):
    oldest, *_ = [github.add_pull() for _ in range(6)]
    source.configure(backfill_pulls=2)
    source.pull()
    assert source.column(NUMBERS) == [5, 6] and not source.has_news()
    source.configure(backfill_pulls=4)
    assert source.has_news() and source.pull()["pull_requests_fetched"] == 2
    github.remark(oldest, "Revived.")
    source.pull()
    assert source.column(NUMBERS) == [1, 3, 4, 5, 6]


def test_a_list_of_files_says_when_it_is_capped(github, source):
    github.add_pull(files=[f"f{n}" for n in range(3001)])
    github.add_pull(files=[f"f{n}" for n in range(101)])
    github.add_pull()
    github.before = lambda request: Answer(422) if request.path.endswith("3/files") else None
    source.pull()
    assert source.column("select files_capped from pulls order by number") == [True, False, True]
    assert source.column("select count(*) from pull_files") == [3101]


def test_a_long_wait_ends_the_sync_and_the_next_leaves_no_gap(github, source):
    for _ in range(5):
        github.add_pull()
    source.configure(backfill_pulls=4, actions=False)
    github.limit = 10
    with pytest.raises(RateLimitedError, match=r"60 minutes: .* the next sync resumes"):
        source.pull()
    assert source.column(NUMBERS) == [4, 5] and github.refused == 0
    github.limit = 5000
    for _ in range(4):
        github.add_pull()
    assert source.pull()["pull_requests_fetched"] == 6
    assert source.column(NUMBERS) == list(range(2, 10))


def test_one_broken_pull_request_neither_blocks_the_rest_nor_is_forgotten(github, source):
    for _ in range(3):
        github.add_pull()
        github.time.tick(86_400)
    github.before = lambda request: Answer(500) if "/2/" in request.path else None
    with pytest.raises(UnavailableError, match="pulls/2/files"):
        source.pull()
    assert source.column(NUMBERS) == [1, 3]
    github.before = lambda request: None
    assert source.has_news() and source.pull()["pull_requests_fetched"] == 1
