"""The messages that the bot posts, each within Slack's limits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lorehouse.slack.actions import Action
from lorehouse.slack.api import Json
from lorehouse.slack.mrkdwn import SECTION_CHARACTERS, escape, length, link, packed, sections
from warehouse.answers.answer import Answer, Citation
from warehouse.documents.citing import heading_of
from warehouse.text.wording import ago, counted, shorten

# Together these stay under 12,000 characters and 50 blocks.
_ANSWER_CHARACTERS = 7_500
_ANSWER_BLOCKS = 40
_SOURCE_CHARACTERS = 2_900
_NOTE_CHARACTERS = 1_200
_PREVIEW_CHARACTERS = 300
_EMPTY = "The answer is empty."
_SHORTENED = "This answer was shortened to fit Slack. `lorehouse ask` prints all of it."


@dataclass(frozen=True, slots=True)
class Message:
    text: str  # What notifications and screen readers get.
    blocks: list[Json]

    def replying_to(self, question: str) -> list[Json]:
        """The blocks, marked so that `replies_to` can find them in a thread."""
        return [self.blocks[0] | {"block_id": _mark(question)}, *self.blocks[1:]]


def replies_to(posted: Json, question: str) -> bool:
    return any(block.get("block_id") == _mark(question) for block in posted.get("blocks") or ())


def notice(text: str) -> Message:
    return Message(escape(text), [section(escape(text))])


def report_message(texts: Sequence[str]) -> Message:
    """Each text is mrkdwn that fits a section."""
    return Message(texts[0].partition("\n")[0], [section(text) for text in texts])


def answer_message(answer: Answer, buttons: Sequence[tuple[Action, str]]) -> Message:
    """`buttons` pairs each action with the value that a press hands back."""
    whole = list(sections(answer.answer, [cited.url for cited in answer.sources]))
    shown = within(whole[:_ANSWER_BLOCKS], _ANSWER_CHARACTERS)
    blocks = [section(text) for text in shown or [_EMPTY]]
    if answer.sources:
        blocks.append(context(_source_lines(answer.sources)))
    notes = [*[_SHORTENED] * (shown != whole), *answer.notes]
    if notes := within((escape(shorten(note, 230)) for note in notes), _NOTE_CHARACTERS):
        blocks.append(context(notes))
    if elements := [button(action.name, action.label, value) for action, value in buttons]:
        blocks.append({"type": "actions", "elements": elements})
    preview = shorten(" ".join(answer.answer.replace("```", " ").split()), _PREVIEW_CHARACTERS)
    return Message(escape(preview or _EMPTY), blocks)


def _source_lines(sources: Sequence[Citation]) -> list[str]:
    lines = within(_described(sources), _SOURCE_CHARACTERS)
    left = len(sources) - len(lines)
    return [*lines, f"…and {counted(left, 'more source')}"] if left else lines


def _described(sources: Sequence[Citation]) -> Iterator[str]:
    for number, cited in enumerate(sources, 1):
        path = shorten(cited.path, 200)
        heading = heading_of(cited)
        place = link(
            cited.url, shorten(heading, 200) if heading else replace(cited, path=path).place
        )
        if heading and not place.startswith("<"):  # With no link, only its path leads to it.
            place += f" ({escape(path)})"
        age = f", updated {ago(cited.as_of)}" if cited.as_of else ""
        yield f"[{number}] {place} in {escape(cited.source)}{age}"


def within(texts: Iterable[str], characters: int) -> list[str]:
    """The first texts, as many as fit."""
    kept = []
    for text in texts:
        characters -= length(text) + 1
        if characters < 0:
            break
        kept.append(text)
    return kept


def section(text: str) -> Json:
    return {"type": "section", "text": _mrkdwn(text)}


def context(lines: list[str]) -> Json:
    texts = packed(lines, SECTION_CHARACTERS)
    return {"type": "context", "elements": [_mrkdwn(text) for text in texts]}


def _mrkdwn(text: str) -> Json:
    # Without `verbatim`, Slack turns a bare "@here" into a mention and an address into a link.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def button(action: str, label: str, value: str) -> Json:
    text = {"type": "plain_text", "text": label}
    return {"type": "button", "action_id": action, "text": text, "value": value}


def _mark(question: str) -> str:
    return f"reply-to-{question}"
