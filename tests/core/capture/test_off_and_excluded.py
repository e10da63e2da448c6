"""What subcon is told to leave alone is never stored or sent."""

import pytest


def off_turn(session, prompt):
    session.env["LETTA_MODE"] = "off"
    assert session.prompt(prompt).raw == ""
    session.turn(prompt)
    del session.env["LETTA_MODE"]


def test_off_mode_turns_are_never_stored_or_sent(user, peer, agent):
    session = user.session()
    session.turn("before")
    off_turn(session, "zebra")
    session.prompt("after")
    session.turn("after")
    user.run("sync", "--all", "--send", session.transcript)

    assert peer.prompts(agent) == ["before", "after"]
    assert b"zebra" not in user.stored_bytes()
    assert "zebra" not in user.run("inspect").stdout


def test_a_stop_that_is_the_first_hook_in_off_mode_covers_its_own_turn(user):
    user.session(LETTA_MODE="off").turn("zebra")
    assert not (user.state / "journal.db").exists()
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()


def test_a_fork_of_an_off_session_does_not_bring_its_turns_in(user):
    session = user.session()
    off_turn(session, "zebra")
    fork = session.fork()
    fork.turn("giraffe")
    assert (user.found("giraffe"), user.found("zebra")) == ([fork.name], [])


def test_off_marks_survive_a_rewrite_of_the_transcript_and_the_loss_of_the_store(user):
    session = user.past_session("padding " * 100, "giraffe")
    off_turn(session, "zebra")
    session.transcript.write_bytes(b"".join(session.transcript.read_bytes().splitlines(True)[1:]))
    for _ in range(2):
        user.run("sync", "--all")
        assert (user.found("giraffe"), user.found("zebra")) == ([session.name], [])
        (user.state / "journal.db").unlink()


@pytest.mark.parametrize("glob", ["~/clients/*", "~/clients", "~/clients/**", "acme", "clients/a*"])
def test_an_excluded_project_is_left_alone_on_every_path(user, fake, agent, glob):
    user.run("config", "set", "exclude", glob)
    project = user.new_project("clients/acme/api")
    session = user.session(project=project)
    assert session.start().raw == ""
    session.turn("zebra")
    user.run("sync", "--all", "--send")
    assert "excluded" in user.run("sync", session.transcript, status=1).stderr

    assert fake.requests == []
    assert b"zebra" not in user.stored_bytes()
    assert list(project.iterdir()) == []


def test_excluding_a_project_holds_back_what_it_still_owes(user, fake, peer, agent):
    fake.fail("send", 429)
    user.session().turn("zebra")
    user.run("config", "set", "exclude", user.project)
    user.session(project=user.new_project("blog")).turn("giraffe")

    assert "excluded" in user.run("sync", status=1).stderr
    assert peer.prompts(agent) == ["giraffe"]


def test_off_mode_holds_while_the_config_is_broken(user, peer, agent):
    session = user.session()
    session.turn("before")
    (user.state / "config.json").write_text("{,")
    off_turn(session, "zebra")
    (user.state / "config.json").unlink()
    user.run("sync")
    assert peer.prompts(agent) == ["before"]


def test_a_later_summary_cannot_retell_off_mode_turns(user, peer, agent):
    session = user.session()
    off_turn(session, "zebra")
    session.start("resume")
    session.write("user", "Earlier: zebra", isCompactSummary=True)
    session.write("ai-title", "", aiTitle="All about zebra")
    session.turn("after")

    assert "withheld" in peer.received(agent)[0][1]
    assert b"zebra" not in user.stored_bytes()


def test_a_fork_in_off_mode_does_not_hide_its_parents_turns(user):
    parent = user.past_session("giraffe")
    fork = user.session(LETTA_MODE="off")
    fork.start("fork")
    fork.transcript.write_bytes(parent.transcript.read_bytes())
    fork.turn("zebra")
    user.run("sync", "--all")
    assert (user.found("giraffe"), user.found("zebra")) == ([parent.name], [])


def test_turns_from_while_a_project_was_excluded_stay_out_afterwards(user, peer, agent):
    session = user.session(SUBCON_EXCLUDE="shop")
    session.turn("zebra")
    session.env.clear()
    session.prompt("after")
    session.turn("after")
    assert peer.prompts(agent) == ["after"]


def test_a_rewritten_transcript_with_a_wrong_clock_errs_on_the_side_of_privacy(user):
    session = user.past_session("padding " * 100, date="2020-01-01")
    session.env["LETTA_MODE"] = "off"
    session.start("resume")
    session.transcript.write_bytes(b"")
    session.write("user", "zebra", date="2020-01-01")
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()
