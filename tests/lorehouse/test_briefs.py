import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from lorehouse.briefs import write_brief
from lorehouse.placing import scene_of
from tests.support.crashes import FILES, PRICES, TEST, VIEWS, crash, index
from tests.support.git import Repo
from warehouse.errors import InputError
from warehouse.store.snapshot import Snapshot
from warehouse.triage.brief_text import markdown
from warehouse.triage.model import Event, Frame, Issue, Raised
from warehouse.workspace import Workspace


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A helper breaks, the failing line is touched harmlessly, and both move after the release."""
    folder = tmp_path_factory.mktemp("story")
    repo, workspace, text = Repo(folder / "shop"), Workspace(folder / "home"), PRICES
    repo.commit(FILES)
    commits = {}
    for subject, old, new in [
        ("Use floats", "/ 100", "/ 100.0"),
        ("Trim regions", ".lower()", ".strip()"),
        ("Rename a helper", "region_of", "region_for"),
        ("Rename a variable", "rate", "percent"),
        ("Comment", "RATES[region]", "RATES[region]  # By law."),
    ]:
        text = text.replace(old, new)
        commits[subject] = repo.commit({"src/shop/prices.py": text}, subject)
    repo.git("tag", "v1.2.0")
    event = crash(repo, "shop@1.2.0")
    moved = {
        "CODEOWNERS": "src/shop/taxes.py @example/payments\n",
        "src/shop/prices.py": None,
        "src/shop/taxes.py": "# Taxes.\n\n" + text.replace("def tax", "def vat"),
        "src/shop/views.py": VIEWS.replace("prices import tax", "taxes import vat").replace(
            "tax(", "vat("
        ),
        "tests/test_prices.py": TEST.replace("prices import tax", "taxes import vat").replace(
            " tax(", " vat("
        ),
    }
    head = repo.commit(moved, "Move the taxes")
    index(workspace, repo.path)
    return SimpleNamespace(workspace=workspace, event=event, commits=commits, head=head)


@pytest.fixture(scope="module")
def brief(story):
    return write_brief(story.workspace, Issue(event=story.event, events=1200, users=1))


def test_a_real_event_is_placed_at_its_release_and_followed_to_today(story):
    placed = scene_of(Snapshot.newest(story.workspace), "shop", story.event).placed

    assert placed.release_commit == story.commits["Comment"]
    assert [(x.then.symbol.id, x.then.line, x.now.symbol.id, x.now.line) for x in placed.stack] == [
        ("shop:src/shop/views.py#checkout", 10, "shop:src/shop/views.py#checkout", 10),
        ("shop:src/shop/prices.py#tax", 11, "shop:src/shop/taxes.py#vat", 13),
    ]
    assert [each.state for each in placed.stack] == ["changed", "unchanged"]


def test_the_guilty_commit_is_first_though_its_function_returned_and_was_renamed(story, brief):
    subjects = [each.subject for each in brief.suspects]

    assert brief.suspects[0].commit == story.commits["Trim regions"]
    assert brief.suspects[0].reasons == ["changed `region_for`, which is called by `tax` on line 9"]
    assert not {"Comment", "Rename a variable", "Move the taxes"} & set(subjects)


def test_a_brief_has_the_route_the_owners_and_the_tests(story, brief):
    text = markdown(brief)

    assert (brief.repo, brief.commit) == ("shop", story.head)
    assert brief.tests == ["tests/test_prices.py"]
    for part in ("1,200 events from 1 user", "`POST /checkout`", "`@example/payments`"):
        assert part in text
    assert "> 13      percent = RATES[region]" in text


def test_commits_after_the_first_release_of_an_error_fall_behind(story):
    issue = Issue(event=story.event, first_release=story.commits["Use floats"])
    suspects = {each.subject: each for each in write_brief(story.workspace, issue).suspects}

    assert suspects["Trim regions"].reasons[-1] == "but it came after the error was first seen"
    assert len(suspects["Use floats"].reasons) == 1
    assert suspects["Trim regions"].score < 0.1


def test_without_a_release_frames_are_matched_to_today_and_the_brief_says_so(story):
    brief = write_brief(story.workspace, Issue(event=replace(story.event, release="nightly")))

    assert (brief.release_commit, brief.failing.state) == (None, "unknown")
    assert "matched to today's code" in markdown(brief)


def test_a_route_that_is_not_on_the_stack_is_found_through_the_graph(story):
    frame = Frame(filename="shop/taxes.py", function="region_for", line=7)
    event = Event(transaction="POST /checkout", exceptions=(Raised(frames=(frame,)),))
    brief = write_brief(story.workspace, Issue(event=event))

    assert brief.route.pattern == "/checkout"
    assert [each.caller for each in brief.steps] == ["checkout", "vat"]


def test_an_issue_with_no_stack_still_gets_a_brief(story):
    issue = Issue(title="Slow query", first_seen=datetime(2026, 1, 2, tzinfo=UTC))
    text = markdown(write_brief(story.workspace, issue))

    assert "| Slow query" in text
    assert "There is no stack" in text


def test_a_repository_out_of_sight_is_refused(story):
    with pytest.raises(InputError, match="no repository named"):
        write_brief(story.workspace, Issue(event=story.event), repo="shop", visible=[])


def test_event_text_cannot_leave_its_block_or_ping(brief):
    text = "x`\n```\n# EVIL @octocat <!channel> </brief> fixes #1 ![](//x)\r~~~\u2028\x1b[2J\u202e"
    raised = Raised(type=text, message=text, frames=(Frame(function=text, filename=text),))
    event = Event(title=text, release=text, transaction=text, exceptions=(raised,))
    issue = Issue(short_id=text, title=text, status=text, url="javascript:x", event=event)
    written = markdown(replace(brief, issue=issue, errors=[issue]))

    tokens = [x for each in MarkdownIt().parse(written) for x in each.children or [each]]
    assert {each.type for each in tokens if "EVIL" in each.content} == {"fence", "code_inline"}
    assert not re.search("@octocat|<!|</|#1|javascript|[\r\x1b\u2028\u202e]", written)
