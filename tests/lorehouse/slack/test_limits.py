from lorehouse.slack import responder
from warehouse.state import open_state


def test_a_long_question_is_refused_politely(slack, reply_to):
    assert "over 20,000 characters" in reply_to(slack.mention("why " * 6000)).shown


def test_one_persons_burst_stops_nobody_else_and_is_forgotten(slack, workspace, reply_to):
    slack.configure(workspace, channels={"eng": ["app"]}, questions_per_minute=2)
    shown = [reply_to(slack.mention("help")).shown for _ in range(3)]
    assert ["again in a minute" in each for each in shown] == [False, False, True]
    assert "Ask me" in reply_to(slack.mention("help", user=slack.add_user("U0BOB"))).shown
    with open_state(workspace, "") as state:
        a_minute_ago = "strftime('%Y-%m-%dT%H:%M:%f+00:00', asked_at, '-61 seconds')"
        state.execute(f"update chat_questions set asked_at = {a_minute_ago}")
    assert "Ask me" in reply_to(slack.mention("help")).shown


def test_a_question_with_no_room_to_wait_is_told_so(slack, start_bot, monkeypatch):
    monkeypatch.setattr(responder, "MOST_WAITING", 0)
    start_bot()
    assert "too many questions" in slack.mention("what is a refund?").wait_for_reply().shown
