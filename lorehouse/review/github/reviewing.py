"""The one operation behind webhooks, polling and CI: brings a pull request's review up to date."""

from hashlib import blake2b
from typing import Literal

import msgspec
from msgspec.structs import replace

from connectors.git.pull_heads import PullHeads
from connectors.github.client import GitHub
from connectors.github.conversation import Conversation, Inline, PullRequest, open_pulls
from connectors.http.errors import RefusedError
from lorehouse.review.github.comments import summary_text
from lorehouse.review.github.feedback import obey, unanswered
from lorehouse.review.github.marks import ReplyMark, ours, unmarked
from lorehouse.review.github.neighbours import Neighbours, forget, neighbours_of
from lorehouse.review.github.posting import Said, next_mark, placed
from lorehouse.review.github.remembering import remember_review
from lorehouse.review.github.rulings import Rulings, rulings_in
from lorehouse.review.github.target import Target
from lorehouse.review.reviewing import review_change
from lorehouse.verifying.changes import verify_change
from warehouse.errors import InputError
from warehouse.findings.model import urgency
from warehouse.findings.reviews import store_review, stored_reviews
from warehouse.review.results import LeftOut, Review

State = Literal["posted", "dry run", "read-only", "unchanged", "draft", "overtaken", "closed"]

_INCOMPLETE = " incomplete"  # After a stamp, so that the next look tries again.


class Outcome(msgspec.Struct, kw_only=True):
    number: int
    url: str  # Of the summary, once there is one.
    is_from_fork: bool
    state: State = "unchanged"
    review: Review | None = None
    summary: str = ""
    inline: list[Inline] = []  # The new ones.
    replies: list[str] = []
    affected: list[int] = []  # Other pull requests, whose summaries may now be behind.
    notes: list[str] = []  # For whoever runs it. They are not posted.


def review_pull(
    target: Target, number: int, *, dry_run: bool = False, asked: bool = True
) -> Outcome:
    """Unless `asked` for by a person or a job, it passes over drafts and what has not changed."""
    with target.client() as github, target.lock():
        return _Visit(target, github, number, dry_run).run(asked)


class _Visit:
    def __init__(self, target: Target, github: GitHub, number: int, dry_run: bool) -> None:
        self.target, self.github, self.dry_run = target, github, dry_run
        conversation = Conversation(github, number)
        self.pull = pull = conversation.pull()
        self.said = Said(conversation, target.login(github))
        self.outcome = Outcome(number=number, url=pull.html_url, is_from_fork=pull.is_from_fork)

    def run(self, asked: bool) -> Outcome:
        self._hear()
        wants_drafts = asked or self.target.settings.review.drafts or self.said.summaries
        if not self.pull.is_open:
            self._close()
        elif self.pull.draft and not wants_drafts:
            self.outcome.state = "draft"
        else:
            self._review(asked)
        return self.outcome

    def _hear(self) -> None:
        said, outcome = self.said, self.outcome
        Rulings(self.target).catch_up(self.github, said.login, said.comments)
        for comment in unanswered(self.github, said.login, said.comments, outcome.notes.append):
            if self.dry_run:
                outcome.notes.append(f"a dry run does not carry out {comment.html_url}")
                continue
            reply = obey(self.target, comment, said.threads, said.seen)
            outcome.replies.append(unmarked(reply))
            try:
                said.answer(comment, reply)
            except RefusedError as error:
                self._refused(error)

    def _review(self, asked: bool) -> None:
        target, pull, said, outcome = self.target, self.pull, self.said, self.outcome
        heads = target.heads(pull)
        base, head = heads.branch(pull.base.ref), heads.head(pull.number, pull.head.sha)
        opened = list(open_pulls(self.github))
        near = neighbours_of(target, heads, pull, base, head, opened)
        outcome.notes += near.failures
        stamp = self._stamp(heads, base, head, near)
        stored = {each.pull for each in stored_reviews(target.place.workspace, [target.place.repo])}
        if not asked and stamp == said.mark.stamp and pull.number in stored:
            return
        outcome.review = review = self._found(heads, base, head, near)
        outcome.notes += [f"{each.check} failed: {each.message}" for each in review.failures]
        outcome.summary = summary_text(review, near.order, near.reasons)
        most = target.settings.review.inline_comments if said.lists_diff_comments else 0
        inline = placed(review, heads, most, said.inlined)
        if self.dry_run:
            outcome.state = "dry run"
            outcome.inline = [each._replace(body=unmarked(each.body)) for each in inline.values()]
            return
        if _is_overtaken(pull, said.conversation.pull()):
            outcome.state = "overtaken"
            outcome.notes.append("it changed during the review, so nothing was posted")
            return
        found = [*review.findings, *(each.finding for each in review.left_out)]
        store_review(target.place.workspace, target.place.repo, pull.number, found)
        for number in stored - {pull.number, *(each.number for each in opened)}:
            forget(target, number)  # It closed with nobody listening.
        self._post(review, stamp, near.order, inline)

    def _post(
        self, review: Review, stamp: str, order: list[int], inline: dict[str, Inline]
    ) -> None:
        said, outcome = self.said, self.outcome
        mark = next_mark(said, stamp + _INCOMPLETE * bool(review.failures), review, order, inline)
        try:
            # The summary goes first, since it shows whether the token may write, and as whom.
            waiting = replace(mark, stamp="", inlined=said.inlined) if inline else mark
            posted = said.summarise(waiting, outcome.summary)
            outcome.inline = said.annotate(review.head or "", list(inline.values()))
            said.summarise(mark, outcome.summary)
        except RefusedError as error:
            self._refused(error)
            return
        outcome.state, outcome.url = "posted", posted.html_url or outcome.url
        if stamp != said.mark.stamp.removesuffix(_INCOMPLETE):
            outcome.affected = sorted({*order, *said.mark.order} - {self.pull.number})
        if refused := len(inline) - len(outcome.inline):
            outcome.notes.append(f"GitHub refused the lines of {refused}: see the summary")

    def _found(self, heads: PullHeads, base: str, head: str, near: Neighbours) -> Review:
        target = self.target
        review = review_change(
            target.place,
            base,
            head,
            visible=target.visible(),
            repository=heads.repository,
            memories=target.shows_memories(self.pull),
        )
        found = [*review.findings, *(each.finding for each in review.left_out), *near.findings]
        decided = Rulings(target).applied_to(found)
        review.findings = sorted((x.finding for x in decided if not x.is_hidden), key=urgency)
        review.left_out = [LeftOut(x.finding, x.note) for x in decided if x.is_hidden]
        review.notes += near.notes
        return review

    def _stamp(self, heads: PullHeads, base: str, head: str, near: Neighbours) -> str:
        replies = ours(self.said.comments, self.said.login, ReplyMark)
        grounds = (
            *(head, heads.repository.lookup("merge-base", base, head)),
            *(self.target.settings.review, near.order, [each.id for each in near.findings]),
            sorted(mark.to for _, mark in replies if mark.rulings),
        )
        return blake2b(msgspec.json.encode(grounds), digest_size=8).hexdigest()

    def _close(self) -> None:
        target, pull, said = self.target, self.pull, self.said
        self.outcome.state = "closed"
        self.outcome.notes.append(f"#{pull.number} is closed, so it is not reviewed")
        if self.dry_run:
            return
        forget(target, pull.number)
        self.outcome.affected = [each for each in said.mark.order if each != pull.number]
        may_remember = target.settings.review.remember and not target.has_memory_in_code
        if pull.merged_at and said.summaries and may_remember:
            heads = target.heads(pull)
            head = heads.head(pull.number, pull.head.sha)
            rulings = rulings_in(said.comments, said.login)
            remember_review(target.place, pull, heads.repository, head, said.mark, rulings)
            self._remember_verdicts(heads, head)

    def _remember_verdicts(self, heads: PullHeads, head: str) -> None:
        place = self.target.place
        if not (seconds := place.workspace.settings().review.verify_seconds):
            return
        try:
            heads.branch(self.pull.base.ref)  # Which has the commit that it was merged into.
            self.outcome.notes += verify_change(
                place,
                self.pull.base.sha,
                head,
                repository=heads.repository,
                total_seconds=seconds,
                remember=True,
            ).notes
        except InputError as error:
            self.outcome.notes.append(f"its verdicts were not remembered: {error}")

    def _refused(self, error: RefusedError) -> None:
        if error.status != 403:
            raise error
        if self.outcome.state != "read-only":
            why = "a fork's workflow has a read-only token; use pull_request_target"
            self.outcome.notes.append(
                f"nothing was posted: {why if self.pull.is_from_fork else error}"
            )
        self.outcome.state = "read-only"


def _is_overtaken(was: PullRequest, now: PullRequest) -> bool:
    return not now.is_open or (now.head.sha, now.base.ref) != (was.head.sha, was.base.ref)
