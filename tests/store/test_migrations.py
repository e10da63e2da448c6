"""What a released version stored opens, whole, in this one.

`samples/format-1` is a home folder as version 0.1.0 left it.
"""

import json
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from subcon.home import LAUNCHER
from subcon.store import database
from subcon.store.migrations import steps
from tests.support.system import disk_full_at
from tests.support.user import SAMPLES

STORED = 5


@pytest.fixture
def agent(user, fake):
    """The old home, moved to this user, and a server that knows its agent and conversations."""
    shutil.copytree(SAMPLES / "format-1", user.folder, dirs_exist_ok=True)
    moves = {
        "/home/dev/venv/bin/python": sys.executable,
        "/home/dev/venv/site-packages/subcon/__main__.py": str(LAUNCHER),
        "/home/dev": str(user.folder),
        "http://127.0.0.1:8283": fake.url,
    }
    for pattern in ("subcon/sessions/*", "subcon/off/*", "*/config.json", "*/settings.json"):
        for file in user.folder.glob(pattern):
            for old, new in moves.items():
                file.write_text(file.read_text().replace(old, new))
    for place in (
        "projects.root",
        "sessions.folder",
        "transcripts.path",
        "blocks.project",
        "agents.server",
    ):
        table, column = place.split(".")
        for move in moves.items():
            user.sql(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", *move)
    user.sql("UPDATE inbox SET created = strftime('%s')")

    server = json.loads((user.folder / "server.json").read_text())
    agent = server["agent"]
    fake.adopt_agent(agent)
    fake.conversations |= {id: {"id": id, "agent_id": agent} for id in server["conversations"]}
    user.env |= {"LETTA_AGENT_ID": agent, "LETTA_API_KEY": "key-of-the-fixture"}
    return agent


def version(user):
    return user.sql("PRAGMA user_version")[0][0]


def assert_whole(user, peer, agent):
    assert (user.status()["sessions"], user.status()["pending"]) == (STORED, 4)
    assert (user.found("refundkeys"), user.found("coupon")) == (["kept"], ["gone"])
    user.run("sync")
    assert peer.prompts(agent) == ["still pending", "pending without a transcript"]
    assert len(peer.received(agent)) == 4
    assert b"zebra" not in user.stored_bytes().lower()


@pytest.mark.parametrize(
    "command",
    [
        ["search", "coupon"],
        ["status"],
        ["inspect", "gone"],
        ["start-session"],
        ["whisper", "--prompt", "x"],
        ["sync", "--dry-run"],
        ["forget", "gone", "--dry-run"],
    ],
    ids=lambda command: command[0],
)
def test_any_command_upgrades_first_and_nothing_is_lost_or_sent_twice(user, peer, agent, command):
    assert "Nothing found" not in user.run(*command).stderr
    assert version(user) == len(steps.STEPS)
    assert_whole(user, peer, agent)


def test_a_transcript_that_still_exists_adds_what_was_not_captured_before(user, agent):
    assert user.found("refundrollout") == user.found("refundkeys") == ["kept"]
    assert user.sql("SELECT branch FROM sessions WHERE name = 'kept'") == [("feature/refund",)]
    assert user.found("giraffe") == []


def test_it_adds_nothing_from_a_folder_that_is_excluded(user, agent):
    (transcript,) = user.claude.glob("projects/*/kept.jsonl")
    first, rest = transcript.read_text().split("\n", 1)
    # Its length and its end stay as they were, so that it counts as the same file.
    rest = rest.replace("/dev/shop", "/dev/acme", rest.count("/dev/shop") - 3)
    transcript.write_text(f"{first}\n{rest}")
    user.env["SUBCON_EXCLUDE"] = "acme"
    assert (user.found("refundkeys"), user.status()["sessions"]) == ([], STORED)


def test_a_session_without_its_transcript_is_restated(user, agent):
    text = user.run("inspect", "gone", "--format", "text").stdout
    assert "[user]\nnever drop the coupon table\n" in text
    assert "[Approved Plan]\n# The coupon plan" in text
    assert "MadeUp4x" not in user.stored_bytes().decode(errors="replace")
    assert user.sql("SELECT count(*) FROM messages WHERE kind = 'edit'") == [(2,)]


def test_blocks_conversations_and_waiting_replies_stay(user, peer, agent):
    memory = user.json(
        "agents",
        "memory",
        "project_context",
        cwd=user.new_project("blog"),
        env={"LETTA_AGENT_ID": ""},
    )
    assert memory[0]["value"] == "The blog uses pnpm."
    conversations = peer.conversations(agent)
    user.run("sync")
    assert peer.conversations(agent) == conversations
    assert "<letta_message" in user.sample_session("kept").tool().context


def test_neither_an_import_nor_a_lost_store_revives_what_was_off_or_forgotten(user, agent):
    user.run("status")
    (user.state / "journal.db").unlink()
    assert (user.found("pause"), user.found("giraffe")) == (["partly-off"], [])
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes().lower()


def test_the_hooks_that_were_installed_leave_the_upgrade_to_the_worker(user, peer, agent):
    hooks = json.loads((user.claude / "settings.json").read_text())["hooks"]
    user.hook_arguments = lambda event, client: shlex.split(hooks[event][0]["hooks"][0]["command"])[
        :-2
    ]
    user.forks = None
    session = user.sample_session("kept")
    session.env["SUBCON_BACKGROUND"] = "off"
    assert (session.start("resume").context, version(user)) == ("", 1)

    session.env.clear()
    session.turn("after the upgrade")
    assert sorted(peer.prompts(agent)) == [
        "after the upgrade",
        "pending without a transcript",
        "still pending",
    ]
    assert "Last asked: after the upgrade" in user.session().start().context
    assert user.status()["problems"] == []


@pytest.mark.parametrize("limit", [20_000, 100_000, 200_000])
def test_a_full_disk_midway_is_named_and_loses_nothing(user, peer, agent, limit):
    search = user.run("search", "coupon", preexec_fn=disk_full_at(limit), status=1)
    assert "free space" in search.stderr
    assert_whole(user, peer, agent)


@pytest.mark.parametrize(
    ("module", "function", "calls"),
    [
        ("subcon.store.migrations.format_2", "_cursor", 2),
        ("subcon.store.outbox", "restore", 3),
        ("subcon.store.index", "rebuild", 1),
        ("subcon.store.erase", "scrub", 1),
    ],
)
def test_a_kill_midway_loses_nothing(user, peer, agent, module, function, calls):
    user.run("status", env=user.killed_at(module, function, calls), status=-9)
    user.session().start()
    user.run("sync")
    assert peer.prompts(agent) == ["still pending", "pending without a transcript"]
    assert (user.found("refundkeys"), user.status()["sessions"]) == (["kept"], STORED)
    assert b"zebra" not in user.stored_bytes().lower()


def test_a_damaged_store_of_the_old_format_is_saved_too(user, peer, agent):
    user.zero_page_of("messages_by_entry")
    assert_whole(user, peer, agent)


def test_a_step_that_fails_leaves_the_store_as_it_was(user, monkeypatch):
    def failing(store):
        store.execute("DELETE FROM messages")
        store.execute("SELECT * FROM no_such_table")

    session = user.session()
    session.turn("zebra")
    monkeypatch.setattr(steps, "STEPS", (*steps.STEPS, failing))
    with (
        closing(database.connect(user.state / "journal.db")) as store,
        pytest.raises(sqlite3.OperationalError),
    ):
        database.migrate(store, len(steps.STEPS))
    assert user.found("zebra") == [session.name]


def test_a_removed_worktree_joins_its_repository_in_the_upgrade(user, repository, git, agent):
    git("worktree", "add", "../shop-vat")
    shutil.rmtree(worktree := user.folder / "shop-vat")
    user.sql("INSERT INTO projects (id, root) VALUES (99, ?)", str(worktree))
    user.sql("UPDATE sessions SET project = 99, folder = ? WHERE name = 'gone'", str(worktree))
    assert user.found("coupon") == ["gone"]
