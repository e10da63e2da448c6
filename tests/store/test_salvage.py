"""The journal may be the only copy, so damage costs no more than what it covers."""

import pytest

SESSIONS = 60


@pytest.fixture
def history(user):
    """Sessions whose transcripts are gone, but for the first three."""
    made = [user.past_session(f"About giraffe{n}", "word " * 150) for n in range(SESSIONS)]
    user.run("sync", "--all")
    for session in made[3:]:
        session.transcript.unlink()
    return made


def damaged_copies(user):
    return list(user.state.glob("journal.db.damaged-*"))


def page_holding(user, data):
    """Past the first, which may keep a stale copy of what has moved out of it."""
    user.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return (user.state / "journal.db").read_bytes().index(data, 4096) // 4096 + 1


def test_forget_on_a_damaged_index_erases_one_session_and_keeps_the_rest(user, history):
    user.zero_page_of("messages_by_entry")
    result = user.run("forget", history[10].name, "--yes")

    assert (result.stdout, "Nothing was lost" in result.stderr) == ("Forgot 1 session.\n", True)
    assert (user.status()["sessions"], damaged_copies(user)) == (SESSIONS - 1, [])
    assert (user.found("giraffe10"), user.found("giraffe11")) == ([], [history[11].name])


@pytest.mark.exhaustive
def test_no_single_page_but_the_first_costs_more_than_its_own_rows(user, history):
    store = user.state / "journal.db"
    sound = store.read_bytes()
    roots = (
        "SELECT rootpage FROM sqlite_master WHERE name IN ('projects', 'sessions', 'transcripts')"
    )
    (messages_root,) = user.sql("SELECT rootpage FROM sqlite_master WHERE name = 'messages'")[0]
    pages = {*range(2, len(sound) // 4096, 9), *(page for (page,) in user.sql(roots))}
    for page in pages - {messages_root}:
        store.write_bytes(sound)
        user.zero_page(page)
        user.run("forget", "--match", "nothing", "--yes")
        user.run("search", "giraffe40")
        assert user.status()["messages"] >= 2 * SESSIONS - 12, page


@pytest.mark.parametrize("is_scrubbed", [False, True])
@pytest.mark.parametrize("table", ["projects", "messages", "pins"])
def test_a_lost_page_of_the_list_of_tables_costs_nothing(user, history, table, is_scrubbed):
    user.run("remember", "Round per line")
    if is_scrubbed:
        user.run("forget", user.past_session("zebra").name, "--yes")
    (definition,) = user.sql("SELECT sql FROM sqlite_master WHERE name = ?", table)[0]
    user.zero_page(page_holding(user, definition.encode()))
    assert (user.status()["messages"], len(user.json("remember"))) == (2 * SESSIONS, 1)
    assert (user.found("giraffe40"), damaged_copies(user)) == ([history[40].name], [])


def test_lost_rows_are_named_and_read_again_from_the_transcripts(user, history):
    user.zero_page(page_holding(user, b"About giraffe0"))
    assert "could not be read: messages" in user.run("forget", "--match", "nothing", "-y").stderr

    assert user.found("giraffe0") == [history[0].name]
    assert user.found("giraffe50") == [history[50].name]
    assert len(damaged_copies(user)) == 1


def test_sessions_whose_own_rows_are_lost_keep_their_names_and_messages(user, history):
    user.zero_page_of("sessions")
    assert user.found("giraffe50") == [history[50].name]
    assert user.status()["sessions"] == SESSIONS


def test_blocks_and_pending_turns_are_saved(user, fake, peer, agent):
    fake.agents[agent]["blocks"][0]["value"] = "Mind the cents"
    session = user.session()
    session.turn("sent")
    fake.fail("send", 429, retry_after=600)
    session.turn("pending")
    session.transcript.unlink()
    user.zero_page_of("sessions_by_time")

    assert "Mind the cents" in user.run("start-session").stdout
    user.run("sync")
    assert peer.prompts(agent) == ["sent", "pending"]


def test_a_repair_that_is_killed_is_done_again(user, history):
    user.zero_page_of("sessions_by_time")
    user.run(
        "start-session", env=user.killed_at("subcon.store.salvage", "_copy_table", 4), status=-9
    )
    assert user.status()["sessions"] == SESSIONS


def test_forget_names_a_damaged_copy_and_never_deletes_it(user, history):
    copy = user.state / "journal.db.damaged-20260101-000000"
    copy.write_text("the only copy of something")
    for arguments in (
        ["--match", "nothing", "-y"],
        [history[5].name, "--dry-run"],
        [history[5].name, "-y"],
    ):
        assert str(copy) in user.run("forget", *arguments).stderr
    assert copy.exists()


def test_a_lost_store_does_not_import_what_the_user_declined(user):
    imported = user.past_session("giraffe")
    user.run("sync", "--all")
    user.past_session("zebra")
    user.run("install", "--no-import")
    later = user.session()
    later.turn("giraffe again")
    (user.state / "journal.db").unlink()

    assert (set(user.found("giraffe")), user.found("zebra")) == ({imported.name, later.name}, [])
