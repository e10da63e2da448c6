"""Taking over from the plugin, and the conversation map that the two share."""

import json
import shutil

import pytest

from tests.support.user import SAMPLES

UNFINISHED, FINISHED = (
    "04baab0f-e4db-4630-b49f-d5f0936b8882",
    "f290880f-64d3-4c06-ae7a-47220e4cd4d1",
)
UNSENT_TURN = [["user", "[Image #1] what is this picture\n[image]"], ["assistant", "ok"]]


@pytest.fixture
def plugin_agent(user, fake):
    """The home folder that the plugin left, and a server that has its agent and conversations."""
    shutil.copytree(SAMPLES / "plugin-state", user.folder, dirs_exist_ok=True)
    for entry in user.read_map().values():
        agent, conversation = entry["agentId"], entry["conversationId"]
        fake.conversations[conversation] = {"id": conversation, "agent_id": agent}
    fake.adopt_agent(agent, "Subconscious")
    return agent


def enable_plugin(user, is_enabled):
    plugins = {"claude-subconscious@claude-subconscious": is_enabled}
    (user.claude / "settings.json").write_text(json.dumps({"enabledPlugins": plugins}))


@pytest.mark.parametrize("is_imported", [False, True])
def test_resuming_sends_exactly_the_turn_that_the_plugin_had_not(
    user, fake, peer, plugin_agent, is_imported
):
    before = user.conversation_map().read_bytes()
    user.run("install", *([] if is_imported else ["--no-import"]))
    assert fake.requests == []
    for name in (FINISHED, UNFINISHED, UNFINISHED):
        user.sample_session(name).start("resume")

    assert peer.received(plugin_agent) == UNSENT_TURN
    assert len(peer.documents(plugin_agent)) == 1
    assert user.conversation_map().with_name(".gitignore").exists()
    assert (list(fake.agents), user.conversation_map().read_bytes()) == ([plugin_agent], before)


def test_the_plugins_files_are_found_where_it_followed_cd(user, fake, peer, agent):
    session, subfolder = user.past_session("sent by the plugin"), user.new_project("shop/src")
    session.write("user", "not sent", cwd=str(subfolder))
    conversation = fake.add_conversation(agent)
    strayed = user.write_map({session.name: conversation}, subfolder)
    strayed.with_name(f"session-{session.name}.json").write_text('{"lastProcessedIndex": 0}')
    session.start("resume")

    assert (peer.prompts(agent), peer.conversations(agent)) == (["not sent"], [conversation])


def test_while_the_plugin_is_enabled_subcon_holds_back_and_later_skips_what_it_sent(
    user, fake, peer, plugin_agent
):
    enable_plugin(user, True)
    session = user.sample_session(UNFINISHED)
    remedy = "claude plugin disable claude-subconscious"
    assert remedy in session.start("resume").message
    assert remedy in user.run("install").stderr
    assert remedy in user.run("status", status=1).stdout
    assert remedy in user.run("sync", status=1).stderr
    assert fake.requests == []

    cursor = user.conversation_map().with_name(f"session-{UNFINISHED}.json")
    cursor.write_text(json.dumps({"lastProcessedIndex": 58}))
    enable_plugin(user, False)
    user.run("sync")
    assert peer.received(plugin_agent) == UNSENT_TURN[1:]


def test_a_legacy_entry_is_upgraded_on_access_and_unknown_keys_stay(user, fake, agent):
    ours, theirs = fake.add_conversation(agent), fake.add_conversation(fake.add_agent())
    user.write_map(
        {
            "a": {"conversationId": ours, "note": 1},
            "b": theirs,
            "c": "conv-untouched",
            "version": 2,
        },
    )
    for name in "ab":
        user.session(name).start()

    entries = user.read_map()
    assert entries["a"] == {"conversationId": ours, "note": 1, "agentId": agent}
    assert entries["b"]["agentId"] == agent
    assert entries["b"]["conversationId"] not in (ours, theirs)
    assert (entries["c"], entries["version"]) == ("conv-untouched", 2)
    assert user.conversation_map().with_name(".gitignore").read_text() == "*\n"


def test_a_map_that_cannot_be_parsed_is_set_aside_and_the_user_is_told(user, peer, agent):
    user.write_map({}).write_text('{"precious": ')
    session = user.session()
    session.turn("one")

    assert [f.read_text() for f in user.conversation_map().parent.glob("*.damaged-*")] == [
        '{"precious": '
    ]
    assert "could not be parsed" in session.prompt().message
    assert peer.prompts(agent) == ["one"]


@pytest.mark.parametrize("home", ["~/base", "$HOME/base", "${HOME}/base"])
def test_letta_home_moves_the_map_out_of_the_project(user, agent, home):
    user.session("a", LETTA_HOME=home).start()
    assert "a" in user.read_map(user.folder / "base")
    assert list(user.project.iterdir()) == []


def test_a_deleted_project_still_gets_its_turns_delivered_and_is_not_made_again(user, peer, agent):
    gone = user.new_project("gone")
    user.session(project=gone, SUBCON_BACKGROUND="off").turn("one")
    gone.rmdir()
    user.run("sync")
    assert (peer.prompts(agent), gone.exists()) == (["one"], False)


def test_the_map_decides_which_conversation_a_session_has(user, fake, peer, agent):
    session = user.session()
    session.turn("one")
    user.write_map({})
    session.turn("two")
    assert len(peer.conversations(agent)) == 2

    chosen = fake.add_conversation(agent)
    user.write_map({session.name: {"conversationId": chosen, "agentId": agent}})
    session.turn("three")
    assert "three" in peer.history(chosen, "user_message")[-1].content


@pytest.mark.parametrize(
    "link", [".letta", "claude", "conversations.json", ".gitignore", "conversations.json.lock"]
)
def test_no_link_leads_out_of_the_letta_folder(user, fake, peer, agent, link):
    outside = user.new_project("outside")
    secrets = outside / "secrets.json"
    secrets.write_text(json.dumps({"token": "precious", "old": fake.add_conversation(agent)}))
    folder = user.conversation_map().parent
    path = {".letta": folder.parent, "claude": folder}.get(link, folder / link)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(outside if path in (folder, folder.parent) else secrets)
    before = secrets.read_bytes()

    session = user.session()
    session.turn("one")
    user.run("migrate", status=None)

    assert peer.prompts(agent) == ["one"]
    assert "link that leaves" in session.prompt().message
    assert (list(outside.iterdir()), secrets.read_bytes(), path.is_symlink()) == (
        [secrets],
        before,
        True,
    )
    copies = (f for f in user.project.rglob("*") if f.is_file() and not f.is_symlink())
    assert not any(b"precious" in file.read_bytes() for file in copies)
