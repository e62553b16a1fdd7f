"""Turns members' commands into decisions. Our reply records each, so that it counts once."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from connectors.github.client import GitHub
from connectors.github.conversation import Comment, may_write
from lorehouse.findings.rule_names import check_rule
from lorehouse.review.github.commands import Command, commands_in
from lorehouse.review.github.comments import prose
from lorehouse.review.github.marks import (
    InlineMark,
    ReplyMark,
    Ruling,
    Seen,
    mark_of,
    marked,
    ours,
)
from lorehouse.review.github.rulings import Rulings
from lorehouse.review.github.target import Target
from warehouse.errors import InputError
from warehouse.text.redaction import redact
from warehouse.triage.fencing import inline

_LIKE_AN_ID = re.compile(r"(?=.*\d)[0-9a-f]{6,}|[a-f]{10}")
_MOST_REASON_CHARACTERS = 200
_DONE = {
    "wrong": "Dismissed {}. Later reviews leave it out.",
    "good": "Noted that {} is useful.",
    "suppress": "Suppressed the rule {} in this repository.",
}


def unanswered(
    github: GitHub, login: str, comments: Sequence[Comment], note: Callable[[str], None]
) -> list[Comment]:
    """The comments with commands that count. Others get no reply, or anyone could make us post."""
    answered = {mark.to for _, mark in ours(comments, login, ReplyMark)}
    is_member, found = cache(partial(may_write, github)), []
    for each in sorted(comments, key=lambda each: each.created_at):
        if not each.user or each.user.type == "Bot" or each.user.login.endswith("[bot]"):
            continue
        if each.key in answered or mark_of(each, login) or not commands_in(each.body or ""):
            continue
        if is_member(each.user.login):
            found.append(each)
        else:
            note(f"{each.user.login} has no write permission, so their command does not count")
    return found


def obey(
    target: Target,
    comment: Comment,
    threads: Mapping[int, InlineMark],
    seen: Mapping[str, Seen],
) -> str:
    """Carries out the comment's commands, and returns the reply."""
    thread = threads.get(comment.in_reply_to_id or 0) if comment.path else None
    rulings, lines = [], []
    for position, command in enumerate(commands_in(comment.body or "")):
        try:
            ruling = _ruling(comment, position, command, thread.about if thread else None, seen)
            if not ruling.about:
                check_rule(target.place, ruling.rule, [each.rule for each in seen.values()])
            Rulings(target).adopt([ruling])
        except InputError as error:
            told = prose(str(error), 600)
            lines.append(f"Nothing changed: {told}" + "." * (not told.endswith("?")))
            continue
        rulings.append(ruling)
        subject = ruling.about.id if ruling.about else ruling.rule
        lines.append(_DONE[ruling.verb].format(inline(subject)))
    return marked(ReplyMark(comment.key, rulings), "\n\n".join(lines))


def _ruling(
    comment: Comment, position: int, command: Command, thread: Seen | None, seen: Mapping[str, Seen]
) -> Ruling:
    word, reason = command.split()
    if command.verb == "suppress":
        if not word:
            raise InputError("`suppress` needs the name of a rule, which the summary gives")
        about, rule = None, word
    elif thread and not _LIKE_AN_ID.fullmatch(word.lower()):
        about, rule, reason = thread, thread.rule, command.rest
    elif about := seen.get(word.lower()):
        rule = about.rule
    elif word:
        raise InputError(f"no finding on this pull request has the id `{word[:40]}`")
    else:
        raise InputError(f"`{command.verb}` needs the id of a finding, which the summary gives")
    reason = "".join(filter(str.isprintable, redact(reason)[0]))[:_MOST_REASON_CHARACTERS]
    origin = (comment.html_url or comment.key) + f"-{position + 1}" * bool(position)
    author = comment.user.login if comment.user else ""
    return Ruling(command.verb, rule, about, author, reason, comment.created_at, origin)
