"""A pending turn waits for its own key, and for no other session's failure."""

import time

import pytest

from tests.support.peer import Peer


def keys_that_sent(fake, text):
    return {key for route, key, body in fake.requests if route == "send" and text in str(body)}


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_failed_turn_never_goes_under_another_accounts_key(user, fake, agent, status):
    fake.fail("send", status)
    user.session(LETTA_API_KEY="work").turn("confidential")
    user.session(LETTA_API_KEY="home").turn("hobby")

    assert "another key" in user.run("sync", env={"LETTA_API_KEY": "home"}, status=1).stderr
    user.run("sync", env={"LETTA_API_KEY": "work"})
    assert keys_that_sent(fake, "confidential") == {"Bearer work"}
    assert keys_that_sent(fake, "hobby") == {"Bearer home"}


def test_turns_under_a_mistyped_key_go_once_it_is_mended(user, fake):
    fake.key = "right"
    user.session(LETTA_API_KEY="rihgt").turn("one")
    user.session(project=user.new_project("blog"), LETTA_API_KEY="right").turn("other project")
    assert not keys_that_sent(fake, "\\none\\n")

    user.run("sync", env={"LETTA_API_KEY": "right"})
    (agent,) = fake.agents
    assert Peer(fake.url, "right").prompts(agent) == ["other project", "one"]


def test_a_new_key_finds_the_default_agent_and_takes_over_at_the_users_word(user, fake, peer):
    session = user.session(LETTA_API_KEY="old")
    session.turn("one")
    fake.fail("send", 502, after=True)
    fake.fail("runs", 500)
    session.turn("in doubt")
    user.env["LETTA_API_KEY"] = session.env["LETTA_API_KEY"] = "new"
    (agent,) = fake.agents
    user.run("sync", "--retry", "--agent", agent)
    session.turn("three")

    assert (list(fake.agents), len(peer.conversations(agent))) == ([agent], 1)
    assert peer.prompts(agent) == ["one", "in doubt", "three"]


def test_a_batch_in_doubt_backs_off_no_other_session(user, fake, peer, agent):
    fake.fail("send", 500)
    fake.fail("runs", 500, times=100)
    user.session().turn("in doubt")
    user.sql("UPDATE failures SET tries = 9")
    user.session().turn("healthy")
    assert peer.prompts(agent) == ["healthy"]


def test_a_failure_under_a_fast_clock_does_not_stall_delivery(user, fake, peer, agent):
    fake.fail("send", 429, retry_after=600)
    session = user.session()
    session.turn("one")
    user.sql("UPDATE failures SET time = ?", time.time() + 86400)
    session.turn("two")
    assert peer.prompts(agent) == ["one", "two"]
