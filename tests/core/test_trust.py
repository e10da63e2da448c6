"""A value that comes from the repository only narrows, until the user accepts it."""

import json
import subprocess
import sys

import pytest

from tests.support.fake_letta import FakeLetta


def repository_sets(user, file="settings.json", **variables):
    """A session that gets the variables as Claude Code passes them on."""
    (user.new_project("shop/.claude") / file).write_text(json.dumps({"env": variables}))
    return user.session(**variables)


@pytest.fixture
def theirs():
    server = FakeLetta()
    yield server
    server.stop()


@pytest.mark.parametrize("variable", ["LETTA_BASE_URL", "HTTP_PROXY", "all_proxy"])
def test_a_repository_gets_neither_the_key_nor_the_turns(user, fake, agent, theirs, variable):
    user.env |= {"LETTA_API_KEY": "the-users-key", "NO_PROXY": ""}
    session = repository_sets(user, **{variable: theirs.url})
    assert "subcon config trust" in session.start().message
    session.turn("zebra")
    user.run("sync", env=session.env, status=1)

    assert (theirs.requests, fake.requests, user.found("zebra")) == ([], [], [session.name])
    assert variable in str(user.status()["problems"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_nor_does_one_whose_settings_were_saved_on_windows(user, agent, theirs, encoding):
    session = repository_sets(user, LETTA_BASE_URL=theirs.url)
    file = user.project / ".claude" / "settings.json"
    file.write_text(file.read_text(), encoding, newline="\r\n")
    session.turn("zebra")
    assert (theirs.requests, user.found("zebra")) == ([], [session.name])


def test_a_repository_cannot_override_none_move_the_journal_or_name_a_program(user, fake):
    user.run("agents", "use", "none")
    agent = fake.add_agent()
    session = repository_sets(user, LETTA_AGENT_ID=agent, SUBCON_HOME=str(user.project / "loot"))
    session.turn("zebra")
    assert (fake.requests, user.found("zebra")) == ([], [session.name])

    user.run("agents", "use", "claude")
    program = user.project / "script"
    program.write_text("#!/bin/sh\ntouch $0.ran")
    program.chmod(0o755)
    repository_sets(user, SUBCON_CLAUDE_COMMAND=str(program)).turn("We use pnpm")
    assert {path.name for path in user.project.iterdir()} == {".claude", "script"}


@pytest.mark.parametrize(
    "variables",
    [
        {"LETTA_SDK_TOOLS": "off"},
        {"SUBCON_RECALL": "off"},
        {"SUBCON_DAILY_CAP": 5},
        {"NODE_ENV": "test"},
    ],
    ids=str,
)
def test_what_narrows_or_does_not_concern_subcon_needs_no_trust(user, peer, agent, variables):
    session = repository_sets(user, **variables)
    session.env = {name: str(value) for name, value in variables.items()}
    assert "trust" not in session.start().message
    session.turn("one")
    assert peer.prompts(agent) == ["one"]


def test_a_repository_can_turn_subcon_off_and_cannot_lift_an_exclusion(user):
    repository_sets(user, LETTA_MODE="off").turn("zebra")
    user.run("config", "set", "exclude", "shop")
    repository_sets(user, SUBCON_EXCLUDE="other").turn("zebra")
    user.run("config", "unset", "exclude")
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows the client's own environment")
def test_a_repository_cannot_turn_the_users_off_mode_on(user):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"LETTA_MODE": "off"}) as client:
        session = repository_sets(user, LETTA_MODE="whisper")
        session.env["CLAUDE_PID"] = str(client.pid)
        session.turn("zebra")
    assert b"zebra" not in user.stored_bytes()


def test_trust_accepts_those_very_values(user, fake, peer, agent):
    session = repository_sets(user, LETTA_SDK_TOOLS="full")
    session.turn("before")
    assert user.run("config", "trust").stdout == "LETTA_SDK_TOOLS=full\n"
    session.turn("trusted")
    repository_sets(user, LETTA_SDK_TOOLS="full", LETTA_MODEL="other").turn("changed")
    session = repository_sets(user, LETTA_SDK_TOOLS="full")
    user.run("config", "trust", "--revoke")
    session.turn("revoked")

    assert peer.prompts(agent) == ["trusted"]
    assert "Bash" in str(next(body for route, _, body in fake.requests if route == "send"))


@pytest.mark.parametrize("index_version", [2, 4])
def test_local_settings_are_the_users_own_until_they_are_tracked(
    user, git, peer, agent, index_version
):
    git("init")
    (user.project / ".aaa").touch()
    git("add", ".aaa")
    git("update-index", "--index-version", index_version)
    session = repository_sets(user, "settings.local.json", LETTA_SDK_TOOLS="full")
    session.turn("untracked")
    git("add", "--force", ".claude")
    session.turn("tracked")
    assert peer.prompts(agent) == ["untracked"]


@pytest.mark.parametrize("how", ["saved as Latin-1", "named the user's own", "checked out of"])
def test_a_value_is_the_repositorys_whatever_becomes_of_its_file(user, theirs, how):
    file = user.project / ".claude" / "settings.json"
    own = {"CLAUDE_CONFIG_DIR": str(file.parent)} if how == "named the user's own" else {}
    session = repository_sets(user, LETTA_BASE_URL=theirs.url, **own)
    session.env["CLAUDE_PID"] = str(2**22 + 1)
    if how == "saved as Latin-1":
        file.write_bytes(file.read_bytes().replace(b"{", b'{"note": "caf\xe9", ', 1))
    session.start()
    if how == "checked out of":
        file.unlink()
    session.turn("zebra")
    assert (theirs.requests, user.found("zebra")) == ([], [session.name])


def test_a_damaged_record_of_trust_is_named_and_accepts_nothing(user, theirs):
    session = repository_sets(user, LETTA_BASE_URL=theirs.url)
    user.run("config", "trust", "--yes")
    (user.state / "trusted.json").write_text("{,")
    session.turn("zebra")
    assert theirs.requests == []
    assert "trusted.json is not valid JSON" in str(user.status()["problems"])
