"""People and programs at every door. Each action writes or asks once, and judges what it gets."""

import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import httpx
from websockets.exceptions import ConnectionClosed

from tests.soak.world import LISTINGS
from tests.support.services import junit
from tests.support.serving import signed_by_github

CALLERS = "who calls charge_card?"
_UNCLEAR = re.compile(r"unexpected error|Traceback|Errno|Internal Server Error")
_LEFT_OUT = re.compile(r"not indexed yet|were not searched")
_SLACK_EXCUSES = re.compile(r"Something went wrong on my side|not indexed yet")


class Refused(Exception):
    """A door gave an error in place of an answer."""


class Users:
    def __init__(self, world, random):
        self.world, self.random, self.ledgers = world, random, world.ledgers
        self.requests, self.acknowledged, self.refusals = Counter(), Counter(), []
        self.tokens, self.questions, self.votes = {}, [], []
        self._counting = threading.Lock()
        self.person, self.agent = self.make_token("--person"), self.make_token()

    def work(self, *, excused=None, during=lambda: None, writing=True):
        """Every action once, from three threads. `excused` matches the errors that may be met."""
        actions = [*self._reads(), *(self._writes() if writing else ())]
        self.random.shuffle(actions)
        with ThreadPoolExecutor(2) as pool:
            running = [pool.submit(self._act, each, excused) for each in actions]
            running[self.random.randrange(len(running) // 2)].result()
            during()
            self._act(self._ask_at_the_command_line, excused)  # It needs the main thread.
            for each in running:
                each.result()

    def _act(self, action, excused):
        try:
            action()
        except Refused as refusal:
            said = str(refusal)
            self.refusals.append(said)
            assert not _UNCLEAR.search(said), said
            assert excused and re.search(excused, said), said

    def _reads(self):
        sql = [
            partial(self._list, source, source, query) for source, (_, query) in LISTINGS.items()
        ]
        return [
            *sql,
            partial(self._list, "result", "shop-recorded", LISTINGS["buildkite"][1]),
            partial(self._read, "shop", "/v1/graph/callers?name=charge_card&source=shop"),
            partial(self._read, "shop", "/v1/graph/impact?name=charge_card&source=shop"),
            partial(self._read, "handbook", "/v1/search?text=walrus&source=handbook&limit=1000"),
            partial(self._read, "fact", "/v1/memory/facts?limit=1000"),
            partial(self._read, "decision", "/v1/decisions"),
            partial(self._read, "shop", "/symbol?name=charge_card", "pages"),
            partial(self._call, "shop", "graph", query="callers", name="charge_card"),
            partial(self._call, "drive", "search", text="walrus", limit=50),
        ]

    def _writes(self):
        facts = [partial(self._save_fact, route) for route in ("remember", "learn", "mcp")]
        return [*facts, self._record, self._decide, self._ask_in_slack, self._vote]

    # Doors

    def send(self, method, path, door="api", token=None, **content):
        headers = {"Authorization": f"Bearer {token or self.person}"} | content.pop("headers", {})
        while True:
            self.count(self.requests, door)
            try:
                reply = self.world.service.api.request(method, path, headers=headers, **content)
            except httpx.TransportError as error:
                raise Refused(f"no connection ({type(error).__name__})") from None
            if reply.status_code != 429:
                break
            time.sleep(float(reply.headers.get("Retry-After", 1)))
        if not reply.is_success:
            assert reply.status_code != 500, f"{path}: {self.world.service.printed()[-4000:]}"
            raise Refused(f"{reply.status_code} {reply.text}")
        return reply

    def tool(self, name, arguments):
        call = {"name": name, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        accept = {"Accept": "application/json, text/event-stream"}
        reply = self.send("POST", "/mcp", "mcp", self.agent, json=body, headers=accept)
        result = reply.json()["result"]
        if result.get("isError"):
            raise Refused(result["content"][0]["text"])
        return result["content"][0]["text"]

    def command(self, *words):
        self.count(self.requests, "cli")
        result = self.world.cli.run(*words)
        if result.code:
            raise Refused(result.error)
        return result

    def count(self, counter, key):
        with self._counting:
            counter[key] += 1

    # Reading

    def _judged(self, ledger, ask):
        owed = self.ledgers[ledger].owed()
        answer = ask()
        if left_out := _LEFT_OUT.search(answer):  # The answer owns up, so it may lack some.
            self.ledgers[ledger].judge(answer, set())
            raise Refused(left_out[0])
        self.ledgers[ledger].judge(answer, owed)

    def _list(self, ledger, source, query):
        body = {"query": query, "sources": [source]}
        self._judged(ledger, lambda: self.send("POST", "/v1/sql", json=body).text)

    def _read(self, ledger, path, door="api"):
        self._judged(ledger, lambda: self.send("GET", path, door).text)

    def _call(self, ledger, tool, /, **arguments):
        self._judged(ledger, lambda: self.tool(tool, arguments))

    def _ask_at_the_command_line(self):
        def ask():
            result = self.command("ask", CALLERS, "--repo", "shop")
            return result.out + result.err

        self._judged("shop", ask)

    # Writing

    def _written(self, ledger, write):
        label = self.ledgers[ledger].offer()
        outcome = write(label)
        self.ledgers[ledger].owe(label)
        self.count(self.acknowledged, ledger)
        return outcome

    def make_token(self, *options):
        def create(label):
            made = self.command("token", "create", label, "--write", *options)
            self.tokens[label] = made.out.strip()
            return self.tokens[label]

        return self._written("token", create)

    def _save_fact(self, route):
        def save(label):
            # Its words are its own, since facts that say nearly the same are folded into one.
            words = " ".join(f"{label[-8:]}{letter}" for letter in "qrstuv")
            fact = {"text": f"See {label} on {words}.", "evidence": ["shop/shipping.py"]}
            if route == "mcp":
                self.tool("remember", fact)
            else:
                self.send("POST", f"/v1/{route}", json=fact)

        self._written("fact", save)

    def _record(self):
        def record(label):
            run, report = {"commit": self.world.head, "build": label[-8:]}, junit(name=label)
            self.send("POST", "/v1/record", data=run, files={"junit": report})

        self._written("result", record)

    def _decide(self):
        def suppress(label):
            decision = {"rule": "duplicate", "path": f"old/{label[-8:]}", "reason": label}
            self.send("POST", "/v1/decisions/suppress", json=decision)

        self._written("decision", suppress)

    def request_sync(self, source):
        """By a webhook where the source's service would send one."""
        if source == "shop":
            body = json.dumps({"ref": "refs/heads/main"}).encode()
            hook = "/v1/webhooks/github?source=shop"
            reply = self.send(
                "POST", hook, "webhooks", content=body, headers=signed_by_github(body)
            )
        else:
            reply = self.send("POST", "/v1/sync", json={"sources": [source]})
        assert reply.json() == {"syncing": [source]}
        self.count(self.acknowledged, "sync request")

    # Slack, whose answers come later and are judged at the end.

    def _ask_in_slack(self):
        owed = self.ledgers["shop"].owed()
        if asked := self._in_slack(lambda: self.world.slack.mention(CALLERS)):
            self.questions.append((asked, owed))

    def _vote(self):
        slack = self.world.slack
        if answers := [each for each in slack.posted if not _SLACK_EXCUSES.search(each.shown)]:
            voter = slack.add_user(f"U0{len(self.votes):04}")
            self.votes.append(voter)
            self._in_slack(lambda: slack.press(answers[-1], "Helpful", user=voter))

    def _in_slack(self, send):
        with suppress(AssertionError, ConnectionClosed):  # The bot is not connected.
            self.world.slack.wait_for_connection(0.1)
            self.count(self.requests, "slack")
            return send()
        return None

    def judge_slack(self):
        """Each acknowledged question has one reply, and each vote that was thanked for counts."""
        for asked, owed in (each for each in self.questions if each[0].acked_at):
            [reply] = self.world.service.until(asked.replies)
            self.count(self.acknowledged, "slack question")
            if excuse := _SLACK_EXCUSES.search(reply.shown):
                self.refusals.append(excuse[0])
            else:
                self.ledgers["shop"].judge(reply.shown, owed)
        whispers = self.world.slack.ephemeral
        thanked = {each.arguments["user"] for each in whispers if "Thanks" in each.shown}
        assert thanked <= {voter for (voter,) in self.world.cli.rows("select voter from votes")}
        self.acknowledged["vote"] = len(thanked)
