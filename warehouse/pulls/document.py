"""A pull request as one searchable text."""

from collections import defaultdict
from collections.abc import Iterator

from warehouse.documents.store import Document
from warehouse.pulls.records import Comment, Pull

_MOST_FILES = 100  # A longer list would match every question.


def path_of(pull: Pull) -> str:
    return f"pull/{pull.number}"


def document_of(pull: Pull) -> Document:
    title = f"Pull request #{pull.number}: {' '.join(pull.title.split())}"
    text = "\n\n".join(filter(None, [f"# {title}", *_paragraphs(pull)])) + "\n"
    return Document(path_of(pull), title, text, pull.url, pull.updated_at, "discussion")


def _paragraphs(pull: Pull) -> Iterator[str]:
    yield pull.body.strip()
    state = "draft" if pull.draft and pull.state == "open" else pull.state
    yield f"By {_name(pull.author)}, from {pull.head_ref} into {pull.base_ref}; {state}."
    threads: dict[tuple[str, int], list[Comment]] = defaultdict(list)
    for each in pull.comments:
        if each.body.strip():
            threads[each.kind, each.reply_to or each.id].append(each)
    for first, *replies in threads.values():
        yield f"## {_heading(first)}"
        yield first.body.strip()
        yield from (f"{_name(each.author)} replied: {each.body.strip()}" for each in replies)
    if pull.files:
        yield "## Changed files"
        yield "\n".join(f"- {each.path} ({each.status})" for each in pull.files[:_MOST_FILES])
    if len(pull.files) > _MOST_FILES:
        yield f"And {len(pull.files) - _MOST_FILES:,} more."


def _heading(comment: Comment) -> str:
    if comment.verdict:
        return f"Review by {_name(comment.author)}: {comment.verdict.replace('_', ' ')}"
    line = f":{comment.line}" if comment.line else ""
    place = f" on {comment.path}{line}" if comment.path else ""
    return f"Comment by {_name(comment.author)}{place}"


def _name(author: str | None) -> str:
    return author or "a deleted account"
