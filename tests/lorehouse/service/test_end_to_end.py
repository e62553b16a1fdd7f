import os
import signal
from functools import partial

from lorehouse.memory.place import Place, find_place
from tests.support.git import Repo, git
from tests.support.memory import make_fact, save, texts
from tests.support.serving import living_processes, serving, wait_until_gone
from tests.support.slack import FakeSlack

QUESTION = "when do refunds reach the customer?"


def test_two_replicas_answer_stay_fresh_fail_over_and_stop_cleanly(cli, workspace, shop, tmp_path):
    cli.index(shop.path)
    for package in ("pipelines", "warehouse", "connectors"):
        (cli.cwd / package).mkdir()
        (cli.cwd / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    with workspace.editing_settings() as document:
        # Polling is too rare to explain any sync here.
        document["serve"] = {"poll_seconds": 3600, "sync_niceness": 1}
        document["embeddings"] = {"enabled": False}

    with FakeSlack() as slack:
        slack.configure(workspace, channels={"eng": ["shop"]})
        start = partial(serving, workspace.home, cli.cwd, slack.environment())
        with start() as service, start() as follower:
            asked = slack.mention(QUESTION)
            asked.wait_for_ack()
            reply = asked.wait_for_reply()
            assert reply.arguments["thread_ts"] == asked.ts
            assert "five days" in reply.shown

            service.wait_until_healthy()
            assert "Role     leader" in service.printed()
            assert "Role     follower" in follower.printed()
            assert follower.api.get("/health").json()["role"] == "follower"
            assert not follower.descendants()
            a_session_opens_every_replica(cli, service, follower)
            a_new_source_is_synced(service, cli, tmp_path)
            a_push_changes_the_answer(service, follower, slack, shop)
            a_child_that_dies_is_restarted(service)
            a_merge_shares_a_worktrees_memory(service, cli, workspace, shop, tmp_path / "topic")
            assert service.ui.get("/", headers={"Host": "example.com"}).status_code == 403

            the_follower_takes_over(service, follower)
            a_source_can_be_synced_as_soon_as_it_is_added(follower, cli, tmp_path)
            follower.push("shop")
            follower.until(lambda: any("spawn_main" in c for c in follower.descendants().values()))
            children = follower.descendants()
            assert follower.stop() == 0
            wait_until_gone(children)
            assert "Traceback" not in service.printed() + follower.printed()
            assert len(slack.posted) == 2


def a_session_opens_every_replica(cli, service, follower):
    token = cli.json("token", "create", "ada")["token"]
    relayed = {"Host": "lore.example.com", "Origin": "http://lore.example.com"}
    cookie = service.api.post("/sign-in", data={"token": token}, headers=relayed).cookies
    signed_in = relayed | {"Cookie": "; ".join(map("=".join, cookie.items()))}
    assert follower.api.get("/", headers=signed_in).status_code == 200
    assert follower.api.post("/sign-out", headers=signed_in).is_redirect
    assert service.api.get("/", headers=signed_in).status_code == 401


def the_follower_takes_over(service, follower):
    service.until(lambda: all(run["status"] in ("SUCCESS", "FAILURE") for run in service.syncs()))
    children = service.descendants()
    service.stop(signal.SIGKILL)
    follower.until(lambda: follower.api.get("/ready").json() == {"role": "leader"})
    assert not living_processes().keys() & children.keys()  # Two daemons never run together.
    follower.wait_until_leading()


def a_new_source_is_synced(service, cli, tmp_path):
    wiki = Repo(tmp_path / "wiki")
    head = wiki.commit({"oncall.md": "# On call\n\nThe pager rotates on Mondays.\n"})
    cli.ok("add", "repo", wiki.path)
    service.until(lambda: service.commit_of("wiki") == head)
    found = service.api.get("/v1/search", params={"text": "pager"}).json()["results"]
    assert [hit["source"] for hit in found] == ["wiki"]
    assert service.syncs()[0]["tags"]["dagster/sensor_name"] == "repo_freshness"


def a_push_changes_the_answer(service, follower, slack, shop):
    head = shop.commit({"README.md": "# Refunds\n\nRefunds reach the customer within nine days.\n"})
    assert follower.push("shop").json() == {"syncing": ["shop"]}
    service.until(lambda: service.commit_of("shop") == head)
    assert "nine days" in slack.mention(QUESTION).wait_for_reply().shown
    run = service.syncs()[0]
    assert run["tags"]["dagster/partition"] == "shop"
    assert "dagster/sensor_name" not in run["tags"]
    assert os.getpriority(os.PRIO_PROCESS, service.child("code")) == min(os.nice(0) + 1, 19)


def a_child_that_dies_is_restarted(service):
    service.until(lambda: {run["status"] for run in service.syncs()} == {"SUCCESS"})
    os.kill(service.child("code"), signal.SIGKILL)
    service.until(lambda: service.api.get("/health").json()["parts"]["dagster-code"]["restarts"])
    service.wait_until_healthy()


def a_source_can_be_synced_as_soon_as_it_is_added(service, cli, tmp_path):
    notes = Repo(tmp_path / "notes")
    head = notes.commit({"notes.md": "# Notes\n"})
    cli.ok("add", "repo", notes.path)
    assert service.api.post("/v1/sync", json={"sources": ["notes"]}).status_code == 202
    service.until(lambda: service.commit_of("notes") == head)
    service.until(lambda: all(run["status"] in ("SUCCESS", "FAILURE") for run in service.syncs()))
    assert {run["status"] for run in service.syncs()} == {"SUCCESS"}


def a_merge_shares_a_worktrees_memory(service, cli, workspace, shop, tree):
    cli.ok("worktree", "add", "topic", tree, cwd=shop.path)
    save(find_place(workspace, None, tree), make_fact("Learned on the branch."))
    (tree / "topic.py").write_text("def topic(): ...\n")
    git(tree, "add", "--all")
    git(tree, "commit", "-qm", "Add a topic")
    assert texts(Place(workspace, "shop")) == []
    shop.git("merge", "topic")
    service.until(lambda: texts(Place(workspace, "shop")) == ["Learned on the branch."])
