import sqlite3
from contextlib import closing

import pytest

from tests.support.peer import script


def test_no_byte_of_a_forgotten_session_stays_anywhere(user, fake, agent):
    kept, doomed = user.session(), user.session()
    kept.turn("giraffe")
    with closing(sqlite3.connect(user.state / "journal.db")) as bystander:
        # While it is open, the write-ahead log outlives each worker.
        bystander.execute("SELECT 1 FROM sessions").fetchall()
        doomed.turn("zebrafish plans", script({"say": "about zebrafish"}))
        fake.fail("send", 429, retry_after=600)
        doomed.turn("zebrafish, still pending")

        result = user.run("forget", doomed.name[:8], "--yes")
        assert b"zebra" not in user.stored_bytes().lower()

    assert "agents memory --edit" in result.stderr
    assert (user.found("giraffe"), user.status()["pending"]) == ([kept.name], 0)


def test_neither_an_import_nor_a_hook_nor_a_fork_brings_it_back(user):
    doomed = user.past_session("zebra", "Done")
    user.run("forget", doomed.name, "--yes")
    user.run("sync", "--all")
    doomed.stop("Done")
    doomed.fork().turn("giraffe")

    assert user.found("giraffe")
    assert b"zebra" not in user.stored_bytes()
    assert "forgotten" in user.run("inspect", doomed.name, status=1).stderr


def test_a_stored_session_is_forgotten_without_reading_the_unimported_ones(user):
    doomed = user.session()
    doomed.turn("zebra")
    doomed.fork().write("user", "giraffe")
    reading = user.killed_at("subcon.core.capture.reading", "finish")
    user.run("forget", doomed.name[:8], "--yes", env=reading)

    user.run("sync", "--all")
    assert (b"zebra" in user.stored_bytes(), b"giraffe" in user.stored_bytes()) == (False, True)


def test_a_reply_to_a_session_that_is_forgotten_meanwhile_is_dropped(user, fake, agent):
    doomed = user.session()
    fake.fail("send", action=lambda: user.run("forget", doomed.name, "--yes"))
    doomed.turn("zebra", script({"say": "about zebra"}))
    assert b"zebra" not in user.stored_bytes()
    assert not (user.state / "worker-failure").exists()


def test_conditions_select_and_combine(user):
    blog = user.new_project("blog")
    old, new = (user.past_session("plain", date=date) for date in ("2020-01-01", "2026-01-01"))
    old_blog = user.past_session("plain", project=blog, date="2020-01-01")
    mention = user.past_session("plain", "About Project X-1", project=blog)
    user.run("sync", "--all")

    def forgotten(*arguments):
        return user.json("forget", "--yes", *arguments)["forgotten"]

    assert forgotten("--project", ".", "--before", "2021-01-01") == [old.name]
    assert forgotten("--match", "project x-1") == [mention.name]
    assert forgotten("--project", blog) == [old_blog.name]
    assert user.found("plain", "--all-projects") == [new.name]


def test_nothing_is_erased_without_consent_or_a_selection(user):
    session = user.past_session("zebra")
    assert "--yes" in user.run("forget", session.name, status=1).stderr
    user.run("forget", session.name, stdin="n\n", status=1)
    user.run("forget", "--yes", status=2)
    user.run("forget", "--match", " ", "--yes", status=2)
    user.run("forget", "", "--yes", status=1)
    user.run("sync", "--all")
    assert user.found("zebra") == [session.name]


def test_forgetting_a_fork_names_the_session_that_holds_their_shared_turns(user):
    parent = user.session()
    parent.turn("zebra")
    fork = parent.fork()
    fork.turn("giraffe")

    assert parent.name in user.run("forget", fork.name, "--yes").stderr
    assert (user.found("zebra"), user.found("giraffe")) == ([parent.name], [])


def test_a_session_that_has_only_just_opened_is_not_old(user):
    session = user.session()
    session.start()
    assert user.json("forget", "--before", "30d", "--yes")["forgotten"] == []
    session.turn("giraffe")
    assert user.found("giraffe") == [session.name]


def test_what_a_forgotten_session_says_later_does_not_return_through_a_fork(user):
    doomed = user.session()
    doomed.turn("zebra")
    user.run("forget", doomed.name, "--yes")
    doomed.turn("zebra again")
    doomed.fork().turn("giraffe")
    assert user.found("giraffe")
    assert b"zebra" not in user.stored_bytes()


def test_a_summary_in_another_sessions_file_titles_a_session_and_goes_with_it(user):
    doomed, other = user.session(), user.session()
    doomed.write("user", "Look at this", uuid="leaf")
    other.write("summary", "", uuid=None, summary="Zebra plans", leafUuid="leaf")
    user.run("sync", "--all")
    assert user.json("search", "look")[0]["title"] == "Zebra plans"

    user.run("forget", doomed.name, "--yes")
    (user.state / "journal.db").rename(user.folder / "before.db")
    user.run("sync", "--all")
    assert b"zebra" not in (user.stored_bytes() + (user.folder / "before.db").read_bytes()).lower()


def test_a_dry_run_lists_sessions_and_neither_erases_nor_imports(user):
    session = user.past_session("zebra plans", date="2026-01-02")
    listing = user.run("forget", "--match", "zebra", "--dry-run").stderr
    assert f"{session.name[:8]}  2026-01-02  shop  zebra plans" in listing
    assert user.found("zebra") == []
    user.run("sync", "--all")
    assert user.found("zebra") == [session.name]


@pytest.mark.parametrize("named", ["blog", "src", "..", "shop"])
def test_a_folder_that_is_not_the_project_never_stands_for_it(user, git, named):
    git("init")
    user.new_project("shop/src")
    kept = user.past_session("zebra")
    user.past_session("giraffe", project=user.new_project("blog"))
    user.run("sync", "--all")

    error = user.run("forget", "--project", named, "--yes", status=1).stderr
    assert named != "blog" or f"Did you mean {user.folder / 'blog'}?" in error
    assert (user.found("zebra"), len(user.found("giraffe", "--all-projects"))) == ([kept.name], 1)


def test_a_subfolder_names_only_the_sessions_that_ran_in_it(user, git):
    git("init")
    user.past_session("zebra")
    inner = user.past_session("zebra", project=user.new_project("shop/src"))
    assert user.json("forget", "--project", "src", "--yes")["forgotten"] == [inner.name]


def test_opening_a_session_by_a_prefix_makes_no_phantom_and_moves_nothing(user, agent):
    session = user.past_session("zebra")
    user.run("sync", "--all")
    for name in (session.name[:6], session.name):
        opened = user.json("start-session", "--session-id", name, cwd=user.new_project("blog"))
        assert (opened["session_id"], user.found("zebra")) == (session.name, [session.name])


def test_an_empty_session_is_never_erased_in_place_of_the_one_that_is_meant(user, agent):
    user.run("start-session", "--session-id", "abc")
    user.session("abc-123").turn("zebra")
    assert user.json("forget", "abc", "--yes")["forgotten"] == ["abc-123"]


@pytest.mark.parametrize(
    "call", [("subcon.store.erase", "erase_sessions"), ("subcon.store.erase", "scrub")]
)
@pytest.mark.parametrize("follower", ["worker", "search"])
def test_once_forget_is_recorded_nothing_shows_or_sends_the_session(
    user, fake, peer, agent, call, follower
):
    fake.fail("send", 429, retry_after=1)
    doomed = user.session()
    doomed.turn("The zebra ledger rounds half-even", "Noted about the zebra ledger")
    user.run("forget", doomed.name, "--yes", env=user.killed_at(*call), status=-9)

    quiet = user.session(SUBCON_BACKGROUND="off")
    assert "zebra" not in quiet.start().raw + quiet.prompt("How does the zebra ledger round?").raw
    if follower == "search":
        assert user.found("zebra") == []
    user.session().start()
    assert (b"zebra" in user.stored_bytes().lower(), peer.prompts(agent)) == (False, [])


def test_a_phrase_is_found_across_lines_and_unicode_forms(user):
    texts = ("Ask Zoë\n   Doe", "Ask ZOE\u0308 DOE", "Ask Zoe Smith")
    made = [user.past_session(text).name for text in texts]
    assert set(user.json("forget", "--match", "Zoë Doe", "--yes")["forgotten"]) == set(made[:2])


def test_forgetting_a_project_leaves_no_trace_of_its_path(user, git, agent):
    project = user.new_project("zebra-client")
    git("init", cwd=project)
    user.session(project=project).turn("one")
    user.session(project=project).start()
    off = user.session(project=project, LETTA_MODE="off")
    off.turn("giraffe")
    user.session().turn("elsewhere")

    user.run("forget", "--project", project, "--yes")
    assert b"zebra" not in user.stored_bytes()
    off.write("user", "giraffe, later")
    user.run("sync", "--all")
    assert b"giraffe" not in user.stored_bytes()


def test_forgetting_a_project_reaches_a_worktree_that_is_gone(user, git):
    worktree = user.folder / "shop-vat"
    session = user.past_session("zebra", project=worktree)
    user.run("sync", "--all")  # while nothing shows whose it was
    git("init")
    git("commit", "--allow-empty", "-m", "first")
    git("branch", "shop-vat")
    assert user.json("forget", "--project", ".", "--yes")["forgotten"] == [session.name]


def test_shared_erases_a_forks_earlier_turns_in_the_same_command(user):
    parent = user.session()
    parent.turn("zebra")
    fork = parent.fork()
    fork.turn("giraffe")
    assert user.json("forget", fork.name, "--shared", "--yes")["forgotten"] == [
        fork.name,
        parent.name,
    ]
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()


def test_what_claude_looked_up_does_not_outlive_forgetting(user):
    user.add_reported("own-search-echo")
    user.run("sync", "--all")
    (found,) = user.found("ledger export")
    user.run("forget", found, "--yes")
    assert b"ledger" not in user.stored_bytes()


@pytest.mark.parametrize("condition", [("--project", ""), ("--match", "\u200b")])
def test_an_empty_condition_selects_nothing(user, condition):
    user.session().turn("zebra")
    user.run("forget", *condition, "--yes", status=2)
    assert user.found("zebra")


@pytest.mark.parametrize("what", ["a passage", "its parent"])
def test_a_later_title_or_summary_cannot_retell_what_was_forgotten(user, what):
    session = first = user.session()
    first.turn("Tell me about the launch", "It is called Zebra.")
    if what == "its parent":
        (session := first.fork()).turn("Now the header")
        session.write("ai-title", "", aiTitle="Zebra launch", message=None, uuid=None)
        session.turn("And the footer")
    user.run("forget", first.name + ":1" * (what == "a passage"), "--yes")
    session.write("ai-title", "", aiTitle="Zebra plans", message=None, uuid=None)
    session.write("user", "Summary: it is called Zebra", isCompactSummary=True)
    session.turn("Go on")
    assert b"zebra" not in user.stored_bytes().lower()


def test_a_summary_that_was_read_before_the_private_turn_is_withheld(user):
    summing = user.session()
    summing.write("summary", "", summary="Zebra launch", leafUuid="leaf", message=None, uuid=None)
    summing.turn("Fix the header")
    user.session().write("user", "Plan <private>Zebra</private> now", uuid="leaf")
    user.run("sync", "--all")
    assert user.found("zebra") == []


def test_subcons_output_is_not_stored_when_it_is_read_from_a_file(user):
    first = user.session()
    first.turn("How is the zebra priced", "The zebra is priced per seat.")
    markdown = ("inspect", first.name, "--format", "markdown")
    commands = [("search", "zebra"), ("sessions",), ("recall", "zebra"), markdown]
    outputs = [user.run(*command).stdout for command in commands]
    reading = user.session()
    for output in outputs:
        numbered = "".join(f"{n:6}\t{line}\n" for n, line in enumerate(output.splitlines(), 1))
        reading.use_tool("Read", {"file_path": "/tmp/out"}, numbered)
    for command in ("subcon \\\n search", "$(which subcon) search", "uvx subcon@latest search"):
        reading.use_tool("Bash", {"command": f"{command} zebra", "description": None}, "zebra")
    reading.use_tool("Bash", {"command": 'git commit -m "Fix subcon search"'}, "[main 3f1c9a5] Fix")
    reading.turn("Thanks")
    user.run("forget", first.name, "--yes")
    assert (user.found("zebra"), user.found("3f1c9a5")) == ([], [reading.name])
