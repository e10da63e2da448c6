"""Every turn is captured once, whatever happens to its transcript."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from subcon.clients.registry import DEFAULT_CLIENT
from subcon.transcript import reader
from tests.support.forkserver import UNPRIVILEGED_VARIABLE
from tests.support.peer import messages_in
from tests.support.reading import read_with
from tests.support.user import wait_until


def batches(peer, agent):
    return [
        messages_in(document) for document in peer.documents(agent) if "<transcript>" in document
    ]


def test_a_reply_that_lands_after_stop_goes_in_the_same_batch(user, peer, agent):
    session = user.session()
    session.turn("warm up", "ok")
    session.env["LETTA_HOME"] = str(user.project)
    session.write("user", "Add tax")
    session.stop("ok", wait=False)
    # A worker binds the session in the same pass in which it first looks for the reply.
    wait_until(lambda: user.sql("SELECT 1 FROM bindings WHERE letta_home NOT NULL"))
    session.write("assistant", "ok")
    user.settle()

    assert batches(peer, agent)[1:] == [[["user", "Add tax"], ["assistant", "ok"]]]


def test_a_running_turn_is_not_sent_in_halves_when_another_session_stops(user, peer, agent):
    running = user.session(CLAUDE_PID=str(os.getpid()))
    running.prompt("Long job")
    running.write("user", "Long job")
    user.session().turn("Quick one")
    assert peer.prompts(agent) == ["Quick one"]

    running.write("assistant", "Finished")
    running.stop("Finished")
    assert [["user", "Long job"], ["assistant", "Finished"]] in batches(peer, agent)


def test_a_crashed_turn_is_picked_up_by_the_projects_next_hook(user, peer, agent):
    crashed = user.session()
    crashed.prompt("Add tax")
    crashed.write("user", "Add tax")
    user.session().start()
    assert peer.prompts(agent) == ["Add tax"]


def test_an_interrupted_turn_is_picked_up_while_its_session_stays_open(user, peer, agent):
    interrupted = user.session(CLAUDE_PID=str(os.getpid()))
    interrupted.prompt("Add tax")
    interrupted.write("user", "Add tax")
    interrupted.write("user", "[Request interrupted by user]")
    user.session().start()
    assert peer.prompts(agent) == ["Add tax"]


def test_ten_stops_at_once_send_the_turn_once(user, peer, agent):
    session = user.past_session("Add tax", "Done")
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: session.stop("Done", wait=False), range(10)))
    user.settle()
    assert batches(peer, agent) == [[["user", "Add tax"], ["assistant", "Done"]]]


def test_a_tool_is_named_in_a_result_that_a_later_sync_captures(user, peer, agent):
    session = user.session()
    session.write("assistant", [{"type": "tool_use", "id": "t", "name": "Grep", "input": {}}])
    session.hook("PreCompact")
    session.write("user", [{"type": "tool_result", "tool_use_id": "t", "content": "found"}])
    session.hook("PreCompact")
    assert batches(peer, agent)[1] == [["system", "[Tool Result: Grep]\nfound"]]


def test_only_new_bytes_are_read(user, peer, agent):
    session = user.session()
    session.turn("early", "x" * 100_000)
    # A change far behind the offset would be captured as a new entry if the file were read again.
    first = json.loads(session.transcript.read_bytes().splitlines()[0])["uuid"]
    session.transcript.write_text(session.transcript.read_text().replace(first, first[::-1]))
    session.turn("late")
    assert peer.prompts(agent) == ["early", "late"]


def test_a_transcript_that_is_rewritten_shorter_or_longer_loses_and_doubles_nothing(
    user, peer, agent
):
    session = user.session()
    session.turn("one")
    session.turn("two")
    session.transcript.write_bytes(session.transcript.read_bytes().splitlines(keepends=True)[-1])
    session.turn("three")
    kept = session.transcript.read_bytes()
    session.transcript.write_bytes(b"")
    session.write("user", "four" + " " * 3000)
    session.transcript.write_bytes(session.transcript.read_bytes() + kept)
    session.turn("five")

    assert [prompt.strip() for prompt in peer.prompts(agent)] == [
        "one",
        "two",
        "three",
        "four",
        "five",
    ]
    assert len(peer.received(agent)) == 9


def test_a_transcript_that_moves_is_followed(user, peer, agent):
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("before the move")
    elsewhere = user.session(session.name, user.new_project("worktree"))
    session.transcript.rename(elsewhere.transcript)
    user.run("sync")
    assert peer.prompts(agent) == ["before the move"]


def test_what_is_pending_outlives_its_transcript(user, fake, peer, agent):
    fake.fail("send", 429)
    session = user.session()
    session.turn("Add tax")
    session.transcript.unlink()
    user.run("sync")
    assert peer.prompts(agent) == ["Add tax"]


def test_a_session_without_a_transcript_is_no_problem(user, peer, agent):
    session = user.session()
    session.start()
    session.end()
    user.run("sync")
    assert peer.documents(agent) == []


def test_a_fork_does_not_repeat_its_parent(user, peer, agent):
    parent = user.session()
    parent.turn("shared")
    parent.fork().turn("only in the fork")
    assert peer.prompts(agent) == ["shared", "only in the fork"]


def test_a_half_written_line_is_captured_once_it_is_whole(user, peer, agent):
    session = user.past_session("one", "two")
    whole = session.transcript.read_bytes()
    for data in (whole[:-30], whole):
        session.transcript.write_bytes(data)
        session.hook("PreCompact")
    assert peer.received(agent) == [["user", "one"], ["assistant", "two"]]


def test_a_line_over_the_limit_is_refused_alone(user, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINE_BYTES", 1000)
    session = user.past_session("before", "x" * 5000, "after")
    messages, reading = read_with(DEFAULT_CLIENT, session.transcript.read_bytes())

    assert ([m.text for m in messages], reading.oversized) == (["before", "after"], 1)
    assert reading.offset == session.transcript.stat().st_size


def test_a_payload_without_a_path_keeps_the_one_that_is_known(user, peer, agent):
    session = user.session()
    session.prompt("Add tax")
    session.write("user", "Add tax")
    session.hook("SessionEnd", transcript_path=None)
    assert peer.prompts(agent) == ["Add tax"]


def test_status_counts_what_could_not_be_read(user):
    session = user.session()
    session.write("user", "zebra", origin="typed")
    session.turn("two")
    assert (user.found("zebra"), user.status()["unread_records"]) == ([session.name], 1)
    assert "parts of 1 transcript record" in user.run("status", status=None).stdout


def test_a_transcript_first_imported_while_empty_ends_up_in_its_project(user):
    session = user.session()
    session.transcript.touch()
    user.run("sync", "--all")
    session.write("user", "Paint the zebra")
    user.run("sync", "--all")
    assert user.found("zebra") == [session.name]


@pytest.mark.parametrize("prompt", ["Now the salaries", "subcon:off Now the salaries"])
def test_a_transcript_that_cannot_be_read_holds_up_no_other_session(user, prompt):
    unreadable, other = user.session(SUBCON_BACKGROUND="off"), user.session()
    unreadable.prompt(prompt)
    unreadable.turn(prompt)
    unreadable.transcript.chmod(0)
    user.env[UNPRIVILEGED_VARIABLE] = "1"
    other.hook("SessionStart")
    other.turn("Round VAT on each line")
    assert user.prompts() == ["Round VAT on each line"]
