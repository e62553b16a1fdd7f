"""What GitHub's events say of pull requests. Only the number is taken: the rest is asked anew."""

from collections.abc import Mapping
from typing import Any

_CHANGES = ("opened", "reopened", "synchronize", "ready_for_review", "edited", "closed")
_COMMENTS = ("issue_comment", "pull_request_review_comment")
_LARGEST_NUMBER = 2**31


def pull_number(payload: Mapping[str, Any]) -> int | None:
    """An issue is a pull request only if it says so."""
    issue = payload.get("issue")
    is_pull = isinstance(issue, dict) and issue.get("pull_request")
    subject = issue if is_pull else payload.get("pull_request")
    number = subject.get("number") if isinstance(subject, dict) else None
    return number if type(number) is int and 0 < number < _LARGEST_NUMBER else None


def calls_for_review(name: str, payload: Mapping[str, Any]) -> bool:
    if name in _COMMENTS:
        comment = payload.get("comment")
        body = str(comment.get("body")) if isinstance(comment, dict) else ""
        return "@lorehouse" in body.lower() and not body.startswith("<!-- lorehouse ")
    return name == "pull_request" and payload.get("action") in _CHANGES
