"""A pending message arrives once and in order, whatever the server or the worker does."""

import time

import pytest

from tests.support.fake_letta import FakeLetta, Fault
from tests.support.peer import Peer, script
from tests.support.system import disk_full_at
from tests.support.user import wait_until

REPLY = script({"say": "Mind the rounding"})


@pytest.mark.parametrize(
    "fault",
    [
        Fault(401),
        Fault(409),
        Fault(429),
        Fault(500),
        Fault(),
        Fault(502, after=True),
        Fault(after=True),
        Fault(cut=True),
    ],
    ids=[
        "401",
        "409",
        "429",
        "500",
        "dropped",
        "502 after storing",
        "dropped after storing",
        "cut",
    ],
)
def test_a_failed_send_neither_loses_nor_doubles_the_turn_or_its_reply(
    user, fake, peer, agent, fault
):
    fake.faults["send"].append(fault)
    session = user.session()
    session.turn("one", REPLY)
    session.turn("two", REPLY if not (fault.after or fault.cut) else script({"say": ""}))

    assert peer.prompts(agent) == ["one", "two"]
    assert session.prompt().context.count("Mind the rounding") == 1


def test_a_batch_stays_in_doubt_while_the_server_cannot_say_whether_it_arrived(
    user, fake, peer, agent
):
    fake.fail("send", 502, after=True)
    fake.fail("runs", 500)
    user.session().turn("one", REPLY)
    assert user.status()["pending"] == 2

    assert user.run("sync").stdout == "Mind the rounding\n"
    assert peer.prompts(agent) == ["one"]


def test_turns_that_pile_up_during_an_outage_go_as_one_batch(user, fake, peer, agent):
    fake.stop()
    session = user.session()
    session.turn("one")
    session.turn("two")
    assert user.found("two") == [session.name]  # capture did not wait
    assert "Cannot reach" in user.run("sync", status=1).stderr
    assert "Cannot reach" in session.prompt().message
    assert session.prompt().message == ""  # told once a session

    fake.start()
    user.run("sync")
    assert (peer.prompts(agent), fake.count("send")) == (["one", "two"], 1)


def test_retry_after_holds_hooks_back_but_not_the_terminal(user, fake, peer, agent):
    fake.fail("send", 429, retry_after=600)
    session = user.session()
    session.turn("one")
    requests = len(fake.requests)
    session.turn("two")
    assert len(fake.requests) == requests

    user.run("sync")
    assert peer.prompts(agent) == ["one", "two"]


def test_a_hanging_server_holds_up_neither_hooks_nor_capture(user, fake, peer, agent):
    released = []
    fake.fail("send", action=lambda: wait_until(lambda: released))
    session = user.session()
    session.turn("one", wait=False)
    wait_until(lambda: fake.count("send"))
    session.turn("zebra", wait=False)
    wait_until(lambda: user.found("zebra"))

    released.append(True)
    user.settle()
    assert peer.prompts(agent) == ["one", "zebra"]


def test_a_stop_that_comes_as_the_worker_finishes_is_not_missed(user, fake, peer, agent):
    session = user.session()

    def stop_again():
        session.turn("two", wait=False)
        wait_until(lambda: user.found("two") and len(user.workers()) == 1)

    fake.faults["blocks"].extend([None, Fault(action=stop_again)])  # the worker's last request
    session.turn("one")
    assert peer.prompts(agent) == ["one", "two"]


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize(
    "route", ["create_agent", "create_conversation", "messages", "send", "blocks"]
)
def test_a_worker_killed_at_any_step_loses_and_doubles_nothing(user, fake, peer, route, after):
    def kill():
        for worker in user.workers():
            worker.kill()

    fake.fail(route, action=kill, after=after)
    session = user.session()
    session.turn("one", REPLY)
    assert fake.count(route) == 1
    session.turn("two", REPLY if route != "send" else script({"say": ""}))

    (agent,) = fake.agents
    assert peer.prompts(agent) == ["one", "two"]
    assert session.prompt().context.count("Mind the rounding") == 1


def test_a_run_that_its_server_has_lost_is_cancelled_and_the_turn_sent_again(
    user, fake, peer, agent
):
    fake.fail("send", action=lambda: [worker.kill() for worker in user.workers()])
    user.session().turn("one")
    fake.running.update(fake.conversations)
    user.sql("UPDATE batches SET attempted = attempted - 100")
    user.run("sync")
    assert (fake.count("cancel"), peer.prompts(agent)) == (1, ["one"])


def test_a_full_disk_is_named_and_loses_nothing(user, peer, agent):
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("one")
    user.run("sync")
    session.turn("two", "word " * 200_000)
    assert "free space" in user.run("sync", preexec_fn=disk_full_at(300_000), status=1).stderr
    user.run("sync")
    assert peer.prompts(agent) == ["one", "two"]


def test_a_rejected_batch_is_parked_so_that_the_rest_moves_on(user, fake, peer, agent):
    fake.fail("send", 422, detail="bad content")
    session = user.session()
    session.turn("one")
    session.turn("two")

    assert peer.prompts(agent) == ["two"]
    assert "parked" in session.prompt().message
    assert "bad content" in user.run("sync", status=1).stderr
    assert (user.status()["pending"], user.status()["parked"]) == (2, 2)
    user.run("sync", "--retry")
    assert peer.prompts(agent) == ["two", "one"]


def test_a_long_backlog_is_cut_into_batches_in_order(user, peer, agent):
    prompts = [f"{number} {'word ' * 2000}" for number in range(10)]
    session = user.past_session(*(text for prompt in prompts for text in (prompt, "ok")))
    session.stop("ok")

    assert peer.prompts(agent) == prompts
    assert len(peer.documents(agent)) == 1 + 4
    assert max(map(len, peer.documents(agent))) <= 32_000


def test_the_daily_cap_makes_the_rest_wait(user, peer, agent):
    user.run("config", "set", "daily_cap", "1")
    session = user.session()
    session.turn("one")
    session.turn("two")

    assert peer.prompts(agent) == ["one"]
    assert "cap of 1" in session.prompt().message
    status = user.status()
    assert (status["turns_today"], status["tokens_today"], status["pending"]) == (1, 100, 2)
    user.run("sync", env={"SUBCON_DAILY_CAP": "2"})
    assert peer.prompts(agent) == ["one", "two"]


def test_what_is_pending_to_the_old_agent_keeps_its_conversation_and_leaves_the_map(
    user, fake, peer, agent
):
    session = user.session()
    session.turn("one")
    fake.fail("send", 429, retry_after=600)
    session.turn("two")
    new = session.env["LETTA_AGENT_ID"] = fake.add_agent()
    session.turn("three")
    user.run("sync")

    assert (peer.prompts(agent), peer.prompts(new)) == (["one", "two"], ["three"])
    assert len(peer.conversations(agent)) == 1
    assert user.read_map()[session.name]["agentId"] == new


def test_two_projects_on_two_servers_never_see_each_others_turns_or_keys(user):
    servers = {name: FakeLetta(key=f"key-of-{name}") for name in ("shop", "blog")}
    sessions = {
        name: user.session(
            project=user.new_project(name), LETTA_BASE_URL=fake.url, LETTA_API_KEY=fake.key
        )
        for name, fake in servers.items()
    }
    for number in range(3):
        for name, session in sessions.items():
            session.turn(f"{name} {number}", wait=False)
    user.settle()
    servers["blog"].fail("send", 429, retry_after=600)
    sessions["blog"].turn("blog 3")

    result = user.run("sync", env=sessions["shop"].env, status=1)
    assert f"no key for {servers['blog'].url}" in result.stderr
    for name, fake in servers.items():
        assert {key for _, key, _ in fake.requests} == {f"Bearer {fake.key}"}
        (agent,) = fake.agents
        assert Peer(fake.url, fake.key).prompts(agent) == [f"{name} {n}" for n in range(3)]
        assert fake.key.encode() not in user.stored_bytes()
        fake.stop()


def test_a_conversation_is_recompiled_only_when_the_blocks_have_changed(user, fake, agent):
    session = user.session()
    session.turn("one")
    session.turn("two")
    assert fake.count("recompile") == 0
    fake.agents[agent]["blocks"][0]["value"] = "edited elsewhere"
    session.turn("three")
    assert fake.count("recompile") == 1


def test_a_prompt_makes_no_request_until_the_blocks_are_minutes_old(user, fake, agent):
    session = user.session(LETTA_MODE="full")
    session.start()
    session.prompt()
    fake.agents[agent]["blocks"][0]["value"] = "edited elsewhere"
    requests = len(fake.requests)
    session.prompt()
    assert len(fake.requests) == requests

    user.sql("UPDATE agents SET refreshed = ?", time.time() - 400)
    session.prompt()
    assert "+ edited elsewhere" in session.prompt().context


def test_history_is_sent_only_on_request_and_only_once(user, fake, peer, agent):
    old = user.past_session("old", "ok")
    user.run("sync", "--all")
    user.run("sync")
    assert fake.requests == []

    old.turn("new")
    assert peer.prompts(agent) == ["new"]
    assert "Would send 2 messages" in user.run("sync", "--dry-run", old.transcript).stderr
    assert peer.prompts(agent) == ["new"]
    for _ in range(2):
        user.run("sync", old.transcript)
    assert peer.prompts(agent) == ["new", "old"]


def test_sending_much_history_shows_its_cost_and_asks_first(user, fake, peer, agent):
    for number in range(11):
        user.past_session(f"session {number}")

    assert "11 agent turns" in user.run("sync", "--all", "--send", status=1).stderr
    assert (fake.requests, user.status()["pending"]) == ([], 0)
    user.run("sync", "--all", "--send", "--yes")
    assert len(peer.prompts(agent)) == 11


def test_redirecting_one_projects_turns_leaves_another_projects_alone(user, fake, peer, agent):
    theirs = fake.add_agent()
    fake.fail("send", 429, retry_after=600, times=2)
    user.session(project=user.new_project("work"), LETTA_AGENT_ID=theirs).turn("confidential")
    user.session().start()
    user.run("sync", "--retry", "--agent", agent, status=1)
    assert peer.prompts(agent) == []


def test_a_session_that_keeps_failing_does_not_hold_up_the_others(user, peer, agent):
    poisoned = user.session()
    poisoned.turn("poison", script({"status": 500}))
    user.session(project=user.new_project("blog")).turn("healthy")

    assert peer.prompts(agent) == ["healthy"]
    assert user.status()["pending"] == 2


def test_a_rejection_that_mentions_credit_is_still_parked(user, fake, agent):
    fake.fail("send", 422, detail="cannot take: add a credit card form")
    user.session().turn("one")
    assert user.status()["parked"] == 2


def test_a_project_that_cannot_take_the_map_still_has_its_turns_delivered(user, peer, agent):
    (user.project / ".letta").symlink_to("nowhere")
    session = user.session()
    session.turn("one")
    session.turn("two")

    assert (peer.prompts(agent), len(peer.conversations(agent))) == (["one", "two"], 1)
    assert session.prompt().message.count("cannot be written") == 1


def test_a_turn_that_ends_during_a_question_is_delivered_after_it(user, fake, peer, agent):
    def stop_meanwhile():
        user.session().turn("meanwhile")

    fake.fail("send", action=stop_meanwhile)
    user.run("agents", "ask", "anything?")
    user.settle()
    assert peer.prompts(agent) == ["meanwhile"]


def test_a_batch_in_doubt_holds_up_only_its_own_session(user, fake, peer, agent):
    doubtful = user.session()
    fake.fail("send", 500)
    fake.fail("runs", 500, times=100)
    doubtful.turn("one")
    for session, prompt in ((doubtful, "two"), (user.session(), "healthy")):
        session.env["SUBCON_BACKGROUND"] = "off"
        session.turn(prompt)
    user.run("sync", status=1)
    assert peer.prompts(agent) == ["healthy"]

    user.sql("UPDATE batches SET attempted = ?", time.time() - 4000)
    user.run("sync")
    assert peer.prompts(agent) == ["one", "two", "healthy"]


def test_redirected_turns_and_the_sessions_next_share_a_conversation(user, fake, peer, agent):
    session = user.session()
    fake.fail("send", 429, retry_after=600)
    session.turn("one")
    new = user.env["LETTA_AGENT_ID"] = fake.add_agent()
    user.run("sync", "--retry", "--agent", new)
    session.turn("two")

    entry = user.read_map()[session.name]
    assert (peer.prompts(new), peer.conversations(new)) == (
        ["one", "two"],
        [entry["conversationId"]],
    )
