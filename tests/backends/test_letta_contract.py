"""What subcon relies on in a Letta server. Each test runs on the fake and on the real ones."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.peer import REST_SERVERS, script
from tests.support.user import editor_that_writes, wait_until

rest_only = pytest.mark.parametrize("server", REST_SERVERS, indirect=True)


@pytest.fixture
def agent(user, server):
    user.env["LETTA_AGENT_ID"] = server.new_agent(notes="Uses npm.")
    return user.env["LETTA_AGENT_ID"]


def test_a_turn_arrives_once_after_a_greeting_and_the_reply_is_whispered_once(user, server, agent):
    session = user.session()
    session.start()
    assert server.documents(agent) == []  # opening a session costs no turn

    session.turn("Add tax", reply := script({"say": "Round <down> & be brief"}))
    session.turn("Thanks", quiet := script({"say": ""}))

    documents = server.documents(agent)
    assert [document.partition(">")[0] for document in documents] == [
        "<claude_code_session_start",
        "<claude_code_session_update",
        "<claude_code_session_update",
    ]
    assert server.received(agent) == [
        ["user", "Add tax"],
        ["assistant", reply],
        ["user", "Thanks"],
        ["assistant", quiet],
    ]
    context = session.prompt().context
    assert context.count("<letta_message") == 1
    assert '<letta_message from="Helper"' in context
    assert "Round &lt;down&gt; &amp; be brief" in context
    assert session.prompt().raw == ""


def test_twenty_sessions_starting_together_share_one_default_agent(user, server):
    before = server.agent_ids()
    sessions = [user.session() for _ in range(20)]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(lambda session: session.start(wait=False), sessions))
    user.settle()

    (agent,) = server.agent_ids() - before
    entries = user.read_map()
    assert entries.keys() == {session.name for session in sessions}
    assert {entry["agentId"] for entry in entries.values()} == {agent}
    assert sorted(entry["conversationId"] for entry in entries.values()) == sorted(
        server.conversations(agent)
    )


def test_the_default_agent_has_its_blocks_and_no_hosted_model(user, server):
    agent = user.json("start-session", "--session-id", "one")["agent_id"]

    assert server.model_of(agent)[0] == server.model
    assert {block["label"] for block in user.json("agents", "memory")} == {
        *("core_directives", "guidance", "user_preferences"),
        *("project_context", "session_patterns", "pending_items"),
    }


@rest_only
def test_the_default_agent_has_the_servers_memory_tools(user, server):
    agent = user.json("start-session", "--session-id", "one")["agent_id"]

    state = server.client.agents.retrieve(agent, include=["agent.tools"])
    assert {tool.name for tool in state.tools} == {
        "conversation_search",
        "memory_insert",
        "memory_replace",
        "memory_rethink",
    }


def test_changing_the_model_keeps_the_context_window(user, server, agent):
    user.session(LETTA_CONTEXT_WINDOW="50000").start()
    user.session(LETTA_MODEL=f"{server.model}-b").start()
    assert server.model_of(agent) == (f"{server.model}-b", 50000)


def test_an_unknown_model_is_reported_and_does_not_hold_up_turns(user, server, agent):
    session = user.session(LETTA_MODEL="openai-proxy/nope")
    session.turn("Add tax")

    assert server.prompts(agent) == ["Add tax"]
    assert "no model openai-proxy/nope" in session.prompt().message


def test_full_mode_shows_blocks_whole_and_then_the_agents_edits_as_diffs(user, server, agent):
    session = user.session(LETTA_MODE="full")
    session.start()
    assert "<letta_memory_blocks>\n<notes>\nUses npm.\n</notes>" in session.prompt().context

    session.turn(
        "Use pnpm",
        script(server.rewrite("notes", "Uses npm.", "Uses pnpm."), {"say": ""}),
    )

    context = session.tool().context
    assert '<notes status="modified">\n- Uses npm.\n+ Uses pnpm.\n</notes>' in context
    assert "<letta_memory_blocks>" not in context


def test_a_model_failure_at_the_first_step_keeps_the_turn_pending(user, server, agent):
    session = user.session()
    session.turn("Add tax", script({"status": 401}))
    assert (server.received(agent), user.status()["pending"]) == ([], 2)

    session.turn("Again", script({"say": "ok"}))
    assert server.prompts(agent) == ["Add tax", "Again"]


def test_a_model_failure_at_a_later_step_does_not_send_the_turn_again(user, server, agent):
    session = user.session()
    first = server.rewrite("notes", "Uses npm.", "x") | {"say": "Said before failing"}
    session.turn("Add tax", script(first, {"status": 401}))
    user.run("sync")

    assert server.prompts(agent) == ["Add tax"]
    assert "Said before failing" in session.prompt().context


def test_a_sender_killed_during_the_run_neither_doubles_the_turn_nor_loses_the_reply(
    user, server, agent
):
    session = user.session(SUBCON_BACKGROUND="off")
    session.turn("Add tax", script({"sleep": 3, "say": "Worth the wait"}))
    sender = user.start("sync")
    (conversation,) = wait_until(lambda: server.conversations(agent))
    wait_until(lambda: server.is_running(conversation))
    sender.kill()
    sender.communicate()

    assert user.run("sync").stdout == "Worth the wait\n"
    assert server.prompts(agent) == ["Add tax"]


@rest_only
def test_a_deleted_conversation_is_replaced(user, server, agent):
    session = user.session()
    session.turn("one")
    server.client.conversations.delete(server.conversations(agent)[0])
    session.turn("two")

    entry = user.read_map()[session.name]
    assert server.history(entry["conversationId"], "user_message")[0].content.startswith(
        "<claude_code_session_start>"
    )
    assert server.prompts(agent) == ["two"]


def test_turns_pending_to_a_deleted_agent_wait_until_the_user_redirects_them(user, server, agent):
    session = user.session()
    session.start()
    server.delete_agent(agent)
    session.turn("Add tax")
    assert "may have been deleted" in session.prompt().message

    successor = user.env["LETTA_AGENT_ID"] = server.new_agent()
    user.run("sync", status=1)
    assert server.prompts(successor) == []
    user.run("sync", "--retry", "--agent", successor)
    assert server.prompts(successor) == ["Add tax"]


@rest_only
def test_migrate_keeps_owners_and_recreates_what_is_lost(user, server, agent):
    other = server.new_agent()
    ours, theirs, lost = map(server.new_conversation, (agent, other, agent))
    server.client.conversations.delete(lost)
    user.write_map({"a": ours, "b": theirs, "c": lost, "d": "conv-x"})

    report = user.json("migrate")

    entries = user.read_map()
    assert (report["kept"], report["recreated"]) == (2, 2)
    assert entries["a"] == {"conversationId": ours, "agentId": agent}
    assert entries["b"] == {"conversationId": theirs, "agentId": other}
    assert {entries[name]["conversationId"] for name in "acd"} == set(
        server.conversations(agent)
    ) - {lost}


def test_the_agent_reads_a_project_file_and_is_refused_each_way_out(user, server, agent, git):
    outside = user.folder / "outside.txt"
    for file in (outside, user.project / ".env", user.project / "ignored.log"):
        file.write_text("not for the agent")
    (user.project / "cart.py").write_text("TAX = 20\n")
    (user.project / ".gitignore").write_text("*.log\n")
    (user.project / "link.txt").symlink_to(outside)
    git("init")
    paths = (
        "cart.py",
        "../outside.txt",
        str(outside),
        "link.txt",
        ".env",
        "ignored.log",
        ".git/config",
    )
    reads = [server.call("Read", file_path=path) for path in paths]
    searches = [
        server.call("Grep", pattern="agent", path=".."),
        server.call("Glob", pattern="../*"),
    ]

    session = user.session()
    session.turn(
        "Look", script(*reads, *searches, server.call("Bash", command="touch ran"), {"say": "Seen"})
    )

    first, *refused = server.tool_results(agent)
    assert first == ("success", "1\tTAX = 20")
    assert [status for status, _ in refused] == ["error"] * 9
    assert "not for the agent" not in str(refused)
    assert not (user.project / "ran").exists()
    assert "Seen" in session.prompt().context


def test_a_turn_stops_at_twenty_steps_and_the_conversation_goes_on(user, server, agent):
    session = user.session()
    session.turn("Loop", script(*[server.call("Glob", pattern="*")] * 25))
    statuses = [status for status, _ in server.tool_results(agent)]
    assert statuses.count("success") == 19  # the twentieth step's call is not run

    session.turn("Next", script({"say": "Still here"}))
    assert server.prompts(agent) == ["Loop", "Next"]
    assert "Still here" in session.prompt().context


def test_a_sender_killed_with_a_call_pending_does_not_leave_the_conversation_stuck(
    user, server, agent
):
    session = user.session(SUBCON_BACKGROUND="off", LETTA_SDK_TOOLS="full")
    session.turn(
        "Run it",
        script(server.call("Bash", command="echo >> ran; kill -9 $PPID"), {"say": "Recovered"}),
    )
    user.run("sync", status=-9)

    assert user.run("sync").stdout == "Recovered\n"
    assert (user.project / "ran").read_text() == "\n"
    assert server.prompts(agent) == ["Run it"]


def test_ask_and_check_leave_no_conversation_behind(user, server, agent):
    assert user.run("agents", "ask", script({"say": "Forty-two"})).stdout == "Forty-two\n"
    checks = user.json("status", "--check", status=1)["checks"]  # 1, since no hooks are installed

    assert list(checks) == ["key", "agent", "model", "round trip"]
    assert server.documents(agent) == []


def test_a_block_can_be_edited_in_the_editor(user, server, agent):
    user.run("agents", "memory", "--edit", "notes", env=editor_that_writes("Uses yarn."))
    assert user.json("agents", "memory") == [{"label": "notes", "value": "Uses yarn."}]


@rest_only
def test_a_block_under_system_can_be_edited_by_the_user_and_by_an_agent_with_no_tool(user, server):
    user.env["LETTA_AGENT_ID"] = server.new_agent(tools=(), **{"system/guidance": "Old."})
    user.run("agents", "memory", "--edit", "guidance", env=editor_that_writes("Mine."))
    user.session().turn(
        "Note", script(server.call("EditMemory", label="guidance", new_text="Its."))
    )

    assert user.json("agents", "memory") == [{"label": "guidance", "value": "Mine.\nIts."}]
