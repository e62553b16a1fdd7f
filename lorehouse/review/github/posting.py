"""Keeps one summary on a pull request, and says each finding at its line once."""

from collections.abc import Collection, Sequence

import msgspec

from connectors.git.pull_heads import PullHeads
from connectors.github.conversation import Comment, Conversation, Inline
from lorehouse.review.github.comments import MOST_MARK_BYTES, inline_body
from lorehouse.review.github.marks import InlineMark, Seen, SummaryMark, marked, ours
from warehouse.errors import InputError
from warehouse.findings.model import Finding
from warehouse.review.results import Review

_MOST_INLINED = 300
_REVIEW_BODY = "lorehouse has findings on these lines. Its summary is in the conversation."


class Said:
    """What is on a pull request now."""

    def __init__(self, conversation: Conversation, login: str) -> None:
        self.conversation, self.login = conversation, login
        on_diff = conversation.diff_comments()
        self.lists_diff_comments = on_diff is not None
        self.comments = [*conversation.comments(), *(on_diff or ())]
        self.summaries = list(ours(self.comments, login, SummaryMark))
        self.mark = self.summaries[0][1] if self.summaries else SummaryMark()
        self.threads = {each.id: mark for each, mark in ours(self.comments, login, InlineMark)}

    @property
    def seen(self) -> dict[str, Seen]:
        on_diff = (each.about for each in self.threads.values())
        return {each.id: each for each in (*on_diff, *self.mark.seen)}

    @property
    def inlined(self) -> list[str]:
        on_diff = (each.about.id for each in self.threads.values())
        return list(dict.fromkeys([*self.mark.inlined, *on_diff]))

    def answer(self, comment: Comment, body: str) -> None:
        self.comments.append(self._checked(self.conversation.answer(comment, body)))

    def annotate(self, head: str, comments: Sequence[Inline]) -> list[Inline]:
        return self.conversation.annotate(head, _REVIEW_BODY, comments) if comments else []

    def summarise(self, mark: SummaryMark, text: str) -> Comment:
        body = marked(mark, text)
        if not self.summaries:
            made = self._checked(self.conversation.say(body))
            # Another machine may have done the same. Both then keep the older comment.
            listed = ours(self.conversation.comments(), self.login, SummaryMark)
            self.summaries = list(listed) or [(made, mark)]
        kept, *doubles = [each for each, _ in self.summaries]
        for each in doubles:
            self.conversation.delete(each)
        kept = kept if kept.body == body else self.conversation.rewrite(kept, body)
        self.summaries = [(kept, mark)]
        return kept

    def _checked(self, posted: Comment) -> Comment:
        """Under a wrong name we would never know our comments again, and repeat them for ever."""
        if posted.user and posted.user.login.lower() != self.login.lower():
            self.conversation.delete(posted)
            raise InputError(
                f"the token posts as {posted.user.login}, not {self.login}: give that as --login, "
                "or as `login` in the source's [review] table"
            )
        return posted


def placed(
    review: Review, heads: PullHeads, most: int, inlined: Collection[str]
) -> dict[str, Inline]:
    """By id. Those said before count toward `most`, so that each push does not add as many."""
    own = [each for each in review.findings if each.repo == review.repo]
    paths = sorted({each.path for each in own} & set(review.files))
    hunks = heads.hunks(review.base, review.head or "", paths) if most else {}
    lines = ((each, _first_shown(each, hunks.get(each.path, []))) for each in own)
    chosen = [(each, line) for each, line in lines if line][:most]
    return {x.id: Inline(x.path, line, inline_body(x)) for x, line in chosen if x.id not in inlined}


def next_mark(
    said: Said, stamp: str, review: Review, order: Sequence[int], inlined: Collection[str]
) -> SummaryMark:
    standing = {each.id: Seen.of(each) for each in review.findings}
    seen = [*standing.values(), *(x for x in said.mark.seen if x.id not in standing)]
    ids = [*said.inlined, *inlined][-_MOST_INLINED:]
    room, kept = (
        MOST_MARK_BYTES
        - len(msgspec.json.encode(SummaryMark(stamp, order=list(order), inlined=ids))),
        [],
    )
    for each in seen:
        if (room := room - len(msgspec.json.encode(each)) - 1) < 0:
            break
        kept.append(each)
    return SummaryMark(stamp, kept, min(len(standing), len(kept)), list(order), ids)


def _first_shown(finding: Finding, hunks: Sequence[range]) -> int | None:
    firsts = (max(finding.start_line, each.start) for each in hunks)
    inside = (x for x, hunk in zip(firsts, hunks, strict=True) if x in hunk)
    return next((line for line in inside if line <= finding.end_line), None)
