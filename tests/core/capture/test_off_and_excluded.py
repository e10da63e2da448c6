"""What subcon is told to leave alone is never stored or sent."""

import pytest

from subcon.core.projects import is_excluded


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


def test_paused_ranges_survive_a_rewrite_of_the_transcript_and_the_loss_of_the_store(user):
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


@pytest.mark.parametrize("place", ["clients/acme", "shop/acme"])
def test_what_a_session_does_while_it_is_in_an_excluded_folder_stays_out(user, peer, agent, place):
    user.run("config", "set", "exclude", "acme")
    session, there = user.session(), str(user.new_project(place))
    session.turn("before")
    session.write("user", "zebra", cwd=there)
    session.write("assistant", "About the zebra", cwd=there)
    session.write("ai-title", "", aiTitle="All about zebra", cwd=None)
    session.turn("after")
    user.run("config", "unset", "exclude")
    session.fork().turn("in a fork")

    assert peer.prompts(agent) == ["before", "after", "in a fork"]
    assert b"zebra" not in user.stored_bytes()


def test_inspect_leaves_that_out_too(user):
    user.run("config", "set", "exclude", "acme")
    session = user.past_session("giraffe")
    session.write("user", "zebra", cwd=str(user.new_project("acme")))
    shown = user.run("inspect", session.name).stdout
    assert ("giraffe" in shown, "zebra" in shown) == (True, False)


def test_a_vanished_subfolder_is_not_taken_for_an_excluded_namesake(user, repository):
    user.run("config", "set", "exclude", user.project)
    session = user.session(project=user.new_project("notes"))
    session.turn("before")
    session.write("user", "giraffe", cwd=str(session.project / "shop-demo"))
    session.turn("after")
    assert user.prompts() == ["before", "giraffe", "after"]


@pytest.mark.parametrize("glob", ["shop", "private"])
def test_nothing_is_pinned_from_an_excluded_folder(user, repository, glob):
    user.run("config", "set", "exclude", glob)
    refusal = user.run("remember", "zebra", cwd=user.new_project("shop/private"), status=1).stderr
    assert ("excluded" in refusal, b"zebra" in user.stored_bytes()) == (True, False)


def test_excluding_a_project_holds_back_its_pending_turns(user, fake, peer, agent):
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


@pytest.mark.parametrize(
    "saved",
    [b'{"mode": "off",}', b"{'mode': 'off'}", b"{mode: off}", '{"mode": "off"'.encode("utf-16")],
)
def test_a_slip_in_a_config_that_says_off_does_not_turn_subcon_on(user, saved):
    user.run("config", "set", "mode", "off")
    (user.state / "config.json").write_bytes(saved)
    user.session().turn("zebra")
    (user.state / "config.json").unlink()
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()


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


@pytest.mark.parametrize("record", ["ai-title", "compaction", "summary elsewhere"])
def test_a_title_or_summary_cannot_retell_private_words(user, record):
    session = user.session()
    session.write("user", "Plan the merger with <private>Zebra Ltd</private>", uuid="leaf")
    session.turn("Go on with the plan")
    if record == "ai-title":
        session.write("ai-title", "", aiTitle="Merger with Zebra")
    elif record == "compaction":
        session.write("user", "Earlier: Zebra", isCompactSummary=True)
    else:
        user.session().write("summary", "", uuid=None, summary="Zebra merger", leafUuid="leaf")
    user.run("sync", "--all")

    assert "About: Plan the merger" in user.run("start-session").stdout
    assert b"zebra" not in user.stored_bytes().lower()
    assert "Zebra" not in user.run("inspect", session.name).stdout


@pytest.mark.parametrize("typed", [".", "./", "../shop", "SHOP"])
def test_exclude_resolves_what_is_typed_and_says_what_it_matches(user, typed):
    user.past_session("zebra")
    user.past_session("giraffe", project=user.new_project("blog"))
    said = user.run("config", "set", "exclude", typed).stderr
    user.run("sync", "--all", cwd=user.folder)

    assert f"1 known project:\n  {user.project}\n" in said
    assert (b"zebra" in user.stored_bytes(), b"giraffe" in user.stored_bytes()) == (False, True)


def test_excluding_a_subfolder_does_not_claim_the_whole_repository(user, git):
    git("init")
    private = user.new_project("shop/private")
    assert user.run("config", "set", "exclude", private).stderr.endswith(f":\n  {private}\n")


def test_exclude_says_when_it_matches_nothing(user):
    assert "matches no project" in user.run("config", "set", "exclude", "shopp").stderr


@pytest.mark.parametrize(
    ("glob", "folder"),
    [
        ("/Work/*", "/work/a"),
        ("cafe\u0301", "/a/caf\u00e9/b"),
        ("/a/[old] shop", "/a/[old] shop"),
        ("caf\udce9", "/a/caf\ufffd"),
    ],
)
def test_a_glob_matches_in_any_letter_case_and_unicode_form(glob, folder):
    assert is_excluded([glob], folder)


@pytest.mark.parametrize("fault", ["dangling link", "relative path"])
def test_nothing_is_captured_while_it_is_unknown_what_is_excluded(user, fault):
    user.state.mkdir()
    if fault == "dangling link":
        (user.state / "config.json").symlink_to("gone.json")
    else:
        (user.state / "config.json").write_text('{"exclude": ["."]}')
    session = user.session()
    assert "Nothing is captured" in session.start().message
    session.turn("zebra")
    assert "config.json" in user.run("sync", "--all", status=1).stderr
    assert b"zebra" not in user.stored_bytes()


@pytest.mark.parametrize(("name", "branch"), [("shop-vat", "deleted"), ("elsewhere/vat", "kept")])
def test_an_excluded_repositorys_removed_worktree_is_not_imported(
    user, repository, git, name, branch
):
    git("branch", "kept")
    user.run("config", "set", "exclude", ".")
    user.session(project=user.folder / name).write("user", "zebra", gitBranch=branch)
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()


def test_a_folder_with_a_colon_in_its_name_can_be_excluded(user):
    project = user.new_project("client: acme")
    user.run("config", "set", "exclude", ".", cwd=project)
    user.session(project=project).turn("zebra")
    assert b"zebra" not in user.stored_bytes()
