"""The App Server's own traps, on the real one. The contract tests hold all that it shares."""

import json
import uuid

import pytest

from subcon.backends.base import Turn
from subcon.backends.letta.app_server import connection, runtime
from subcon.backends.letta.app_server.server import AppServer
from subcon.core.tools.toolbox import Toolbox
from subcon.errors import AgentError
from tests.support.fake_letta import new_id
from tests.support.peer import script
from tests.support.socks import socks_proxy
from tests.support.user import editor_that_writes, wait_until

pytestmark = pytest.mark.live


@pytest.fixture
def agent(user, app_server):
    user.env["LETTA_AGENT_ID"] = app_server.new_agent(notes="Uses npm.")
    return user.env["LETTA_AGENT_ID"]


@pytest.fixture
def asked(real_app_server):
    """What the model has been asked since the test began."""
    before = len(real_app_server.model_requests())
    return lambda: real_app_server.model_requests()[before:]


def mapped(user, session):
    return user.read_map()[session.name]["conversationId"]


def test_each_form_of_the_url_leads_there_and_the_token_is_checked(user, app_server, agent):
    http = app_server.url.replace("ws", "http")
    for url in (f"{app_server.url}/ws", http):
        assert agent in user.run("agents", env={"LETTA_BASE_URL": url}).stdout
        wrong = {"LETTA_BASE_URL": url, "LETTA_API_KEY": "wrong"}
        assert "refused the key" in user.run("agents", env=wrong, status=1).stderr
    assert "needs a key" in user.run("agents", env={"LETTA_API_KEY": ""}, status=1).stderr

    user.session(LETTA_BASE_URL=http).turn("one")
    assert app_server.prompts(agent) == ["one"]


def test_a_socks_proxy_is_used(user, app_server, agent):
    port = int(app_server.url.rpartition(":")[2])
    with socks_proxy(port) as proxy:
        env = {"LETTA_BASE_URL": "ws://letta.test", "ALL_PROXY": proxy}
        assert agent in user.run("agents", env=env).stdout
    assert "Cannot reach" in user.run("agents", env=env, status=1).stderr


def test_another_version_of_the_protocol_is_refused(app_server, monkeypatch):
    monkeypatch.setattr(connection, "PROTOCOL_VERSION", 0)
    with pytest.raises(AgentError, match="speaks version 1"):
        AppServer(app_server.url, app_server.token).models()


def test_agents_are_created_listed_and_chosen_by_name(user, app_server):
    name, model = uuid.uuid4().hex, f"{app_server.model}-b"
    assert model in user.run("agents", "models").stdout
    assert "no model x/y" in user.run("agents", "create", "--model", "x/y", status=1).stderr
    assert "no web tools" in user.run("agents", "create", "--web", status=1).stderr
    created = user.json("agents", "create", "--name", name, "--model", model)["id"]
    user.run("agents", "use", name)

    (active,) = (agent for agent in user.json("agents") if agent["active"])
    assert (active["id"], active["model"]) == (created, model)


def test_the_agent_has_only_subcons_tools_and_folder_and_no_reflection(
    user, app_server, real_app_server, agent, asked
):
    work, outside = real_app_server.folder / "work", user.folder / "outside.txt"
    outside.write_text("not for the agent")
    (user.project / "cart.py").write_text("TAX = 20\n")
    built_in = (["Bash", {"command": f"touch {work}/ran"}], ["Read", {"file_path": str(outside)}])
    steps = [*({"call": [call]} for call in built_in), app_server.call("Read", file_path="cart.py")]
    session = user.session(LETTA_SDK_TOOLS="full")
    session.turn("Look", script(*steps))

    assert [status for status, _ in app_server.tool_results(agent)] == ["error", "error", "success"]
    assert {tool["function"]["name"] for request in asked() for tool in request["tools"]} == {
        f"subcon_{name}" for name in ("EditMemory", "Read", "Grep", "Glob", "Write", "Edit", "Bash")
    }
    assert "not for the agent" not in json.dumps(asked())
    assert list(work.iterdir()) == []
    assert "**Current working directory**: /\\n" in json.dumps(asked()[0])
    scope = {"agent_id": agent, "conversation_id": mapped(user, session)}
    settings = app_server.ask("get_reflection_settings", runtime=scope)["reflection_settings"]
    assert settings["trigger"] == "off"


def test_an_open_conversation_keeps_seeing_a_changed_block(user, app_server, agent, asked):
    session = user.session()
    session.turn("one", script(app_server.rewrite("notes", "npm", "pnpm")))
    session.turn("two")
    session.turn("three")
    assert ["Uses pnpm." in str(request["messages"][0]) for request in asked()[-2:]] == [True] * 2


def test_parallel_edits_of_one_block_are_both_kept(user, app_server, agent):
    edits = [app_server.rewrite("notes", "", line)["call"][0] for line in ("One.", "Two.")]
    user.session().turn("Note", script({"call": edits}))
    (block,) = user.json("agents", "memory")
    assert sorted(block["value"].split("\n")) == ["One.", "Two.", "Uses npm."]


def test_a_text_that_the_server_rejects_leaves_the_block_usable(user, app_server, agent):
    edit = ("agents", "memory", "--edit", "notes")
    user.run(*edit, env=editor_that_writes("x" * 20_001), status=1)
    assert user.json("agents", "memory") == [{"label": "notes", "value": "Uses npm."}]
    assert "Saved" in user.run(*edit, env=editor_that_writes("Uses yarn.")).stderr


def test_a_conversation_id_from_another_server_is_not_trusted(user, app_server, agent):
    strangers = app_server.new_conversation(app_server.new_agent())
    session = user.session()
    entry = {"conversationId": strangers, "agentId": agent}
    user.write_map({session.name: entry})
    session.turn("one")

    assert (app_server.prompts(agent), app_server.documents_in(strangers)) == (["one"], [])
    assert app_server.conversations(agent) == [mapped(user, session)]


def test_the_plugins_agent_is_passed_over_and_migrate_recreates_its_conversations(user, app_server):
    config = user.new_project(".letta/claude-subconscious") / "config.json"
    config.write_text(json.dumps({"agentId": new_id("agent")}))
    user.write_map({name: new_id("conv") for name in "abcde"})

    assert user.json("migrate")["recreated"] == 5
    entries = user.read_map().values()
    agent = user.json("agents", "show")["agent"]
    assert {entry["conversationId"] for entry in entries} == set(app_server.conversations(agent))


def test_the_daily_cap_counts_its_turns_and_tokens(user, app_server, agent):
    session = user.session(SUBCON_DAILY_CAP="1")
    session.turn("one")
    session.turn("two")
    assert app_server.prompts(agent) == ["one"]
    assert user.status()["tokens_today"] > 0


def test_a_killed_senders_half_reply_is_dropped_and_the_map_follows_the_copy(
    user, app_server, agent, asked
):
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("one")
    user.run("sync")
    session.turn("two", script({"say": "All of the reply", "once": {"sleep": 2}}))
    sender = user.start("sync")
    wait_until(lambda: len(asked()) == 2)
    sender.kill()
    sender.communicate()
    stuck = mapped(user, session)
    wait_until(lambda: len(app_server.messages(stuck, "assistant_message")) == 2)

    assert user.run("sync").stdout == "All of the reply\n"
    assert app_server.prompts(agent) == ["one", "two"]
    assert app_server.conversations(agent) == [mapped(user, session)] != [stuck]


def test_a_conversation_that_another_client_left_stuck_goes_on_in_a_copy(
    user, app_server, agent, asked
):
    session = user.session()
    session.turn("one")
    scope = {"agent_id": agent, "conversation_id": mapped(user, session)}
    message = {"role": "user", "content": script({"sleep": 2}), "client_message_id": "theirs"}
    payload = {"kind": "create_message", "client_tool_allowlist": ["Read"], "messages": [message]}
    with app_server.connect() as socket:
        app_server.ask("runtime_start", socket, **scope)
        app_server.ask("input", socket, runtime=scope, payload=payload)
        wait_until(lambda: len(asked()) == 2)
    wait_until(lambda: len(app_server.messages(scope["conversation_id"], "assistant_message")) == 2)

    session.turn("two", script({"say": "Unstuck"}))
    assert "Unstuck" in session.prompt().context
    assert app_server.prompts(agent) == ["one", "two"]
    assert mapped(user, session) != scope["conversation_id"]


def test_a_restarted_server_finishes_the_turn_and_subcon_does_not_send_it_again(
    user, app_server, real_app_server, agent, asked
):
    session = user.session()
    first = app_server.rewrite("notes", "npm", "pnpm") | {"once": {"sleep": 60}}
    session.turn("one", script(first, {"say": "After the restart"}), wait=False)
    wait_until(asked)
    real_app_server.kill()
    user.settle()
    real_app_server.start()

    assert user.run("sync").stdout == "After the restart\n"
    stored = app_server.messages(mapped(user, session), "user_message")
    assert len({message["otid"] for message in stored}) == 1  # any second copy is the server's
    assert user.json("agents", "memory")[0]["value"] == "Uses pnpm."


def test_a_cut_model_stream_gives_one_whole_reply(user, app_server, agent):
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("one", script({"say": "Whole", "once": {"say": "Half", "cut": True}}))
    assert user.run("sync").stdout == "Whole\n"


def test_a_stream_that_is_always_cut_leaves_no_trace_and_the_turn_pending(user, app_server, agent):
    session = user.session()
    session.turn("one", script({"say": "Half", "cut": True}))
    assert (app_server.documents(agent), user.status()["pending"]) == ([], 2)
    assert session.tool().context == ""


def test_a_refused_provider_key_is_told_at_once_in_plain_words(user, app_server, agent):
    session = user.session()
    session.turn("one", script({"status": 401, "message": "Bad key"}))
    assert "401: Bad key. Check the model provider's key" in session.prompt(wait=False).message


def test_a_repeated_message_id_does_not_hang(user, app_server, agent, monkeypatch):
    server, tools = AppServer(app_server.url, app_server.token), Toolbox("read-only", user.project)
    turn = Turn("same", app_server.new_conversation(agent), "", tools, ("hello",))
    assert server.send(agent, turn).replies == ("ok",)

    monkeypatch.setattr(runtime, "START_SECONDS", 1)
    with pytest.raises(AgentError, match="did not answer"):
        server.send(agent, turn)
