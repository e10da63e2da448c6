"""What a turn costs in the background: how many workers, and what each of them opens."""

import os
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock

from tests.support.user import wait_until


def hold(user, lock):
    return FileLock(user.state / "locks" / lock)


def capturing(user):
    return hold(user, "capture")


@contextmanager
def writing(user):
    """As a scrub does."""
    with closing(sqlite3.connect(user.state / "journal.db")) as store:
        store.execute("BEGIN IMMEDIATE")
        yield


def active(user):
    return {bytes.fromhex(file.name).decode() for file in (user.state / "active").iterdir()}


def has_tombstones(user):
    file = user.state / "marks.jsonl"
    return file.exists() and file.stat().st_size > 0


def test_a_prompt_starts_no_worker_unless_the_last_turn_broke_off(user):
    session = user.session()
    session.turn("one")
    with hold(user, "capture"):
        session.prompt("two", wait=False)
        time.sleep(0.3)
        assert user.workers() == []
    session.write("user", "two")
    session.prompt("three")
    assert user.prompts() == ["one", "two"]


@pytest.mark.parametrize("obstacle", [capturing, writing])
def test_one_worker_waits_for_all_and_captures_for_all(user, obstacle):
    user.session().turn("first")
    sessions = [user.session(project=user.new_project(f"p{n % 3}")) for n in range(9)]
    with obstacle(user):
        for number, session in enumerate(sessions):
            session.turn(f"turn {number}", wait=False)
        time.sleep(0.3)
        wait_until(lambda: len(user.workers()) == 1)
    user.settle()
    assert user.prompts() == ["first", *(f"turn {number}" for number in range(9))]


def test_a_worker_leaves_nothing_to_one_that_cannot_reach_its_agent(user, fake, peer):
    user.session(LETTA_BASE_URL="").turn("first")
    agents = [fake.add_agent() for _ in range(2)]
    with hold(user, "capture"):
        for number in range(6):
            user.session(LETTA_AGENT_ID=agents[number % 2]).turn(f"turn {number}", wait=False)
        time.sleep(0.3)
        wait_until(lambda: len(user.workers()) == 2)
    user.settle()
    assert [sorted(peer.prompts(agent)) for agent in agents] == [
        ["turn 0", "turn 2", "turn 4"],
        ["turn 1", "turn 3", "turn 5"],
    ]


def test_only_sessions_that_may_still_be_written_to_stay_active(user):
    ended, running = user.session(), user.session()
    open_one = user.session(CLAUDE_PID=str(os.getpid()))
    for session in (ended, running, open_one):
        session.turn("one")
    ended.end()
    running.prompt("two")
    user.session().end()
    assert active(user) == {running.name, open_one.name}


@pytest.mark.parametrize("finder", ["sync", "the daily round"])
def test_what_is_written_after_a_sessions_last_hook_is_found_later(user, finder):
    session = user.session()
    session.turn("one")
    session.end()
    session.write("user", "zebra")
    if finder == "sync":
        user.run("sync")
    else:
        (user.state / "tidied").unlink()
        user.session().start()
        user.session().start()
    assert user.found("zebra") == [session.name]


def test_an_excluded_projects_transcript_is_read_only_when_a_fork_may_repeat_it(user):
    secret = user.session(project=user.new_project("secret"))
    user.run("config", "set", "exclude", "secret")
    secret.prompt("zebra")
    secret.turn("zebra")
    session = user.session()
    session.start()
    session.turn("one")
    assert not has_tombstones(user)

    secret.project = user.project
    fork = secret.fork()
    fork.start("fork")
    fork.turn("giraffe")
    assert (user.found("giraffe"), b"zebra" in user.stored_bytes()) == ([fork.name], False)


@pytest.mark.parametrize("paused", [{"SUBCON_EXCLUDE": "shop"}, {"LETTA_MODE": "off"}])
@pytest.mark.parametrize("source", ["fork", "resume"])
def test_a_paused_fork_stays_out_after_its_parent_has_been_deleted(user, paused, source):
    user.session().turn("which has the daily round done")
    parent = user.session(**paused)
    parent.prompt("zebra")
    parent.turn("zebra")
    fork = parent.fork()
    fork.start(source)
    user.session(project=user.new_project("blog")).start()
    parent.transcript.unlink()

    fork.env.clear()
    fork.start("resume")
    fork.turn("giraffe")
    assert (user.found("giraffe"), b"zebra" in user.stored_bytes()) == ([fork.name], False)


def test_an_excluded_fork_takes_nothing_from_its_parent(user):
    parent = user.session()
    parent.turn("giraffe")
    fork = user.session(SUBCON_EXCLUDE="shop")
    fork.start("fork")
    fork.transcript.write_text(parent.transcript.read_text().replace(parent.name, fork.name))
    fork.turn("zebra")
    user.session().start()
    (user.state / "journal.db").unlink()
    assert (user.found("giraffe"), user.found("zebra")) == ([parent.name], [])


def test_a_summary_of_an_excluded_session_stays_out_of_a_running_one(user):
    running, excluded = user.session(), user.session(SUBCON_EXCLUDE="shop")
    running.turn("one")
    excluded.prompt("zebra")
    excluded.write("user", "zebra", uuid="leaf")
    running.write("summary", "", summary="zebra plans", leafUuid="leaf", uuid=None, message=None)
    running.turn("two")
    assert (user.prompts(), b"zebra" in user.stored_bytes()) == (["one", "two"], False)


def test_a_transcript_that_turns_up_elsewhere_after_its_session_is_captured(user):
    session = user.session()
    session.end()
    user.session(session.name, user.new_project("renamed")).write("user", "zebra")
    user.run("sync")
    assert user.prompts() == ["zebra"]


def test_a_worker_that_waits_for_others_also_waits_for_their_last_replies(user):
    user.session().turn("first")
    late = user.session(project=user.new_project("blog"))
    late.write("user", "late")
    with hold(user, "capture"):
        user.session().turn("second", wait=False)
        time.sleep(0.3)
        late.stop("Here it is.", wait=False)
        time.sleep(0.3)
    user.settle()
    assert user.prompts() == ["first", "second", "late"]


def test_tombstones_hold_when_their_file_has_been_replaced_by_a_longer_one(user):
    first, second = user.past_session("giraffe"), user.past_session("zebra", *"abcdef")
    file = user.state / "marks.jsonl"
    user.run("forget", second.name, "--yes")
    longer = file.read_bytes()
    file.unlink()
    user.run("forget", first.name, "--yes")
    user.sql("DELETE FROM tombstones WHERE id = ?", second.name)
    file.write_bytes(longer)
    user.run("sync", "--all")
    assert (user.found("giraffe"), user.found("zebra")) == ([first.name], [])


def test_capture_and_recall_go_on_while_the_store_is_scrubbed(user):
    kept = user.past_session("Webhook retries must back off, or the gateway bans us.", "Agreed.")
    doomed = user.past_session("zebra")
    user.run("sync", "--all")
    with hold(user, "scrub"):
        forgetting = user.start("forget", doomed.name, "--yes")
        wait_until((user.state / "journal.scrub").exists)
        session = user.session()
        session.turn("giraffe")
        assert kept.name in session.prompt("Why must webhook retries back off?").context
        assert (user.found("giraffe"), user.found("zebra")) == ([session.name], [])
    forgetting.communicate()
    assert (forgetting.returncode, b"zebra" in user.stored_bytes()) == (0, False)
