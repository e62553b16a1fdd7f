"""The messages on which people review facts, and the form on which they edit one."""

import hashlib
from collections.abc import Sequence

import msgspec

from lorehouse.memory.reviewing import FactEdit, stamp_of
from lorehouse.slack.api import Json
from lorehouse.slack.messages import Message, button, context, section, within
from lorehouse.slack.mrkdwn import escape, sections
from warehouse.memory.checking import MOST_CHARACTERS, MOST_CLAIM_CHARACTERS
from warehouse.memory.conflicts import disagreement
from warehouse.memory.facts import Fact
from warehouse.memory.recall import place_of
from warehouse.text.wording import shorten

# Posted buttons keep these, so they must not change.
KEEP, EDIT, REJECT, WINS, BOTH = ACTIONS = tuple(
    f"fact_{verb}" for verb in ("keep", "edit", "reject", "wins", "both")
)
FORM = "fact_form"

_FACT_CHARACTERS = 4_000
_FACT_BLOCKS = 15
_MOST_PLACES = 4


class Choice(msgspec.Struct, frozen=True, array_like=True):
    """What a button or a form hands back."""

    repo: str
    ids: tuple[str, ...]
    seen: str
    channel: str = ""  # A form is not told where it was opened.

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()

    @staticmethod
    def decoded(text: str) -> "Choice":
        return msgspec.json.decode(text, type=Choice)


def is_open(facts: Sequence[Fact]) -> bool:
    """A card is about one suggestion, or two facts that disagree."""
    return bool(disagreement(*facts)) if len(facts) == 2 else facts[0].status == "suggested"


def card(repo: str, facts: Sequence[Fact]) -> Message:
    """Once decided, it says how and by whom, and has no buttons."""
    return _disagreement(repo, *facts) if len(facts) == 2 else _suggestion(repo, facts[0])


def gone_card(repo: str) -> Message:
    text = f"A fact that was up for review here is no longer in the memory of {escape(repo)}."
    return Message(text, [section(text)])


def digest(message: Message) -> str:
    return hashlib.sha256(msgspec.json.encode(message.blocks)).hexdigest()


def form(choice: Choice, fact: Fact) -> Json:
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": choice.encoded(),
        "title": _plain("Edit fact"),
        "submit": _plain("Save and keep"),
        "close": _plain("Cancel"),
        "blocks": [
            _field("text", "Fact", fact.text, MOST_CHARACTERS),
            _field("subject", "Subject", fact.subject, MOST_CLAIM_CHARACTERS),
            _field("value", "Its value", fact.value, MOST_CLAIM_CHARACTERS),
        ],
    }


def filled_in(view: Json) -> FactEdit:
    typed = {name: each[name].get("value") or "" for name, each in view["state"]["values"].items()}
    return FactEdit(text=typed["text"], subject=typed["subject"], value=typed["value"])


def _suggestion(repo: str, fact: Fact) -> Message:
    title = f"*Suggested {fact.kind}* for {escape(repo)}"
    if not is_open([fact]):
        title = f"*{_standing(fact)}*: a {fact.kind} for {escape(repo)}"
    blocks = [section(title), *_described(fact)]
    if is_open([fact]):
        labels = {KEEP: "Keep", EDIT: "Edit", REJECT: "Reject"}
        blocks.append(_row(*(_button(action, labels[action], repo, fact) for action in labels)))
    return Message(f"{title}: {escape(shorten(' '.join(fact.text.split()), 200))}", blocks)


def _disagreement(repo: str, one: Fact, other: Fact) -> Message:
    title = f"*Settled*: two facts for {escape(repo)} no longer disagree."
    if reason := disagreement(one, other):
        title = f"*Two facts for {escape(repo)} disagree*, and are withheld: {escape(reason)}."
    blocks = [section(title)]
    for name, fact, rival in (("A", one, other), ("B", other, one)):
        blocks += [section(f"*{name}* · {_standing(fact)}"), *_described(fact)]
        if reason:
            wins = _button(WINS, f"Keep only {name}", repo, fact, rival)
            edit = _button(EDIT, f"Edit {name}", repo, fact)
            blocks.append(_row(wins, edit, _button(REJECT, f"Reject {name}", repo, fact)))
    if reason:
        blocks.append(_row(_button(BOTH, "Both hold", repo, one, other)))
    return Message(title, blocks)


def _standing(fact: Fact) -> str:
    is_decided = fact.status != "suggested" and fact.reviewer
    return fact.status.capitalize() + (f" by {_short(fact.reviewer)}" if is_decided else "")


def _described(fact: Fact) -> list[Json]:
    whole = list(sections(fact.text, []))
    shown = within(whole[:_FACT_BLOCKS], _FACT_CHARACTERS)
    places = [_short(place_of(anchor)) for anchor in fact.evidence[:_MOST_PLACES]]
    places += [f"{len(fact.evidence) - _MOST_PLACES} more"] * (len(fact.evidence) > _MOST_PLACES)
    lines = [
        f"On {', '.join(places) or 'the whole repository'}",
        f"{_short(fact.id)} · by {_short(fact.author)} ({fact.authority})"
        f" · confidence {fact.confidence:g}",
    ]
    if fact.subject:
        lines.insert(0, f"{_short(fact.subject, 200)} = {_short(fact.value, 200)}")
    if shown != whole:
        lines.insert(0, "*Not all of it fits here.* `lorehouse memory show` prints the rest.")
    return [*map(section, shown), context(lines)]


def _short(text: str | None, characters: int = 120) -> str:
    return escape(shorten(text or "", characters))


def _button(action: str, label: str, repo: str, *facts: Fact) -> Json:
    choice = Choice(repo, tuple(fact.id for fact in facts), stamp_of(facts))
    return button(action, label, choice.encoded())


def _row(*buttons: Json) -> Json:
    return {"type": "actions", "elements": list(buttons)}


def _field(name: str, label: str, value: str | None, most: int) -> Json:
    element = {"type": "plain_text_input", "action_id": name, "max_length": most}
    element |= {"multiline": name == "text"} | ({"initial_value": value} if value else {})
    labelled = {"type": "input", "block_id": name, "label": _plain(label)}
    return labelled | {"optional": name != "text", "element": element}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}
