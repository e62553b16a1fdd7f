#!/usr/bin/env python3
"""Ask about Django in Slack, from many channels at once, while `serve` syncs a large commit."""

import argparse
import itertools
import math
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from harness import DJANGO, PRODUCT, commit_all, conclude, workspace

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.serving import serving
from tests.support.slack import FakeSlack
from warehouse.search.index import indexed_versions
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

# Each has an answer, so a reply that names no file counts as an error.
QUESTIONS = (
    "how are CSRF tokens checked?",
    "who calls get_object_or_404?",
    "how are passwords hashed?",
    "where is QuerySet defined?",
    "how does the session middleware save a session?",
    "which tests cover slugify?",
    "how are migrations detected from model changes?",
    "what breaks if I change salted_hmac?",
    "how do I send an email with an attachment?",
    "where are template variables escaped?",
)
FILE_SUFFIXES = (".py", ".txt")
MOST_ACK_SECONDS = 3
MOST_P95_SECONDS = 1


@dataclass(frozen=True)
class Outcome:
    question: str
    ack: float = math.inf
    answer: float = math.inf
    error: str | None = None


def ask(slack: FakeSlack, channel: str, question: str) -> Outcome:
    asked = slack.mention(question, channel=channel)
    try:
        ack, reply = asked.wait_for_ack(), asked.wait_for_reply()
    except AssertionError:
        return Outcome(question, error="no acknowledgement, or no reply")
    is_answer = any(suffix in reply.shown for suffix in FILE_SUFFIXES)
    return Outcome(question, ack, reply.at - asked.sent_at, None if is_answer else reply.shown)


def keep_asking(
    slack: FakeSlack, channel: str, pause: float, done: threading.Event
) -> list[Outcome]:
    chance, outcomes = random.Random(channel), []
    questions = itertools.cycle(chance.sample(QUESTIONS, len(QUESTIONS)))
    time.sleep(chance.uniform(0, pause))
    while not outcomes or not done.wait(pause):
        outcomes.append(ask(slack, channel, next(questions)))
    return outcomes


def percentile(seconds: list[float], share: float) -> float:
    return sorted(seconds)[math.ceil(share * len(seconds)) - 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--askers", type=int, default=20)
    parser.add_argument(
        "--pause", type=float, default=1, help="seconds from a reply to asking again"
    )
    parser.add_argument("--files", type=int, default=1000, help="how many the commit changes")
    parser.add_argument("--embed", action="store_true", help="embed first, and search by meaning")
    options = parser.parse_args()
    with workspace(DJANGO) as space, FakeSlack() as slack:
        channels = [slack.add_channel(f"C{n:08}", f"team-{n}") for n in range(options.askers)]
        home, source = Workspace(space.home), space.repo.name
        with home.editing_settings() as document:
            document["embeddings"] = {"enabled": options.embed}
        space.index()
        if options.embed:
            space.text("sync", "--embed")
        slack.configure(
            home, channels={channel: [source] for channel in channels}, questions_per_minute=0
        )
        with serving(space.home, space.repo, slack.environment(), PRODUCT) as service:
            service.wait_until_healthy()
            for file in sorted(space.repo.rglob("*.py"))[: options.files]:
                file.write_bytes(file.read_bytes() + b"\nCHANGED = True\n")
            head = commit_all(space.repo, "Change many files")
            service.push(source)
            started, done = time.monotonic(), threading.Event()
            with ThreadPoolExecutor(len(channels)) as pool:
                askers = [
                    pool.submit(keep_asking, slack, each, options.pause, done) for each in channels
                ]
                try:
                    # Asking the API for its status would add to the load.
                    service.until(lambda: indexed_commit(home, source) == head)
                finally:
                    done.set()
                sync_seconds = time.monotonic() - started
            outcomes = [outcome for asker in askers for outcome in asker.result()]
            errors = [each.error for each in outcomes if each.error] + slack.errors
            errors += [line for line in service.printed().splitlines() if " ERROR " in line]
    for error in dict.fromkeys(map(str, errors)):
        print(f"error: {error}")
    for question in QUESTIONS:
        if seconds := [each.answer for each in outcomes if each.question == question]:
            print(f"median {percentile(seconds, 0.5):.2f} s  {question}")
    answers = [each.answer for each in outcomes]
    slowest_ack, p95 = max(each.ack for each in outcomes), percentile(answers, 0.95)
    conclude(
        f"{len(outcomes)} questions from {options.askers} askers in a {sync_seconds:.0f} s sync, "
        f"{len(errors)} errors, slowest ack {slowest_ack:.2f} s, "
        f"median {percentile(answers, 0.5):.2f} s, p95 {p95:.2f} s",
        not errors and slowest_ack <= MOST_ACK_SECONDS and p95 < MOST_P95_SECONDS,
    )


def indexed_commit(home: Workspace, source: str) -> str | None:
    manifest = SourceStore(home, source).published()
    return manifest.commit if indexed_versions(home).get(source) == manifest.version else None


if __name__ == "__main__":
    main()
