"""The whole loop: the real Claude Code client at one end, a real Letta server at the other."""

import pytest

from tests.support.peer import script
from tests.support.user import wait_until

pytestmark = pytest.mark.live

WHISPER = "Prices here are in whole cents."
FINAL_REPLY = f"Two files. {script({'say': WHISPER})}"
LISTING = {
    "list the files": [[{"tool": "Bash", "input": {"command": "echo cart.py"}}], FINAL_REPLY]
}
THE_TURN = [
    ["user", "list the files"],
    ["assistant", "[Tool: Bash] echo cart.py"],
    ["system", "[Tool Result: Bash]\ncart.py"],
    ["assistant", FINAL_REPLY],
]


# What the client does is the same for every server, so most tests take only the current one.
both_protocols = pytest.mark.parametrize("server", ["app_server", "real_letta"], indirect=True)


def whispers_in(request):
    return request.count(f"\\n{WHISPER}\\n</letta_message>")


@both_protocols
def test_a_headless_turn_reaches_the_default_agent_and_its_reply_the_next_prompt(
    user, claude, server
):
    claude.script(LISTING)
    session = claude.headless("list the files")

    agent = user.read_map()[session]["agentId"]
    assert server.received(agent) == THE_TURN

    claude.headless("now add tax", "--resume", session)
    assert whispers_in(claude.told("now add tax")) == 1
    claude.headless("and shipping", "--resume", session)
    assert whispers_in(claude.told("and shipping")) == 1  # the one in its history, and no other


def test_an_interactive_turn_goes_as_one_batch_with_its_late_reply(user, claude, app_server):
    agent = user.env["LETTA_AGENT_ID"] = app_server.new_agent()
    claude.script(LISTING | {"now add tax": ["Tax is added."]})
    with claude.interactive() as terminal:
        terminal.type("list the files")
        wait_until(lambda: app_server.received(agent))
        user.settle()
        assert app_server.received(agent) == THE_TURN
        assert len(app_server.documents(agent)) == 2  # the greeting, and one batch

        terminal.type("now add tax")
        terminal.expect("Tax is added.")
        terminal.expect(f"subcon: whispered: {WHISPER}")
    assert whispers_in(claude.told("now add tax")) == 1


def test_a_turn_ended_by_escape_goes_with_the_next_prompt(user, claude, app_server):
    agent = user.env["LETTA_AGENT_ID"] = app_server.new_agent()
    claude.script({"start the server": [[{"tool": "Bash", "input": {"command": "sleep 60"}}]]})
    with claude.interactive() as terminal:
        terminal.type("start the server")
        terminal.expect("sleep 60")
        terminal.tmux("send-keys", "Escape")
        terminal.expect("Interrupted")
        terminal.type("never mind")
        wait_until(lambda: "never mind" in app_server.prompts(agent))
    assert app_server.prompts(agent) == ["start the server", "never mind"]


def test_resume_compaction_and_a_fork_send_nothing_twice(user, claude, app_server):
    agent = user.env["LETTA_AGENT_ID"] = app_server.new_agent()
    session = claude.headless("first")
    claude.headless("second", "--resume", session)
    fork = claude.headless("in the fork", "--resume", session, "--fork-session")
    claude.headless("/compact", "--resume", session)
    claude.headless("after compaction", "--resume", session)

    assert fork != session
    assert app_server.prompts(agent) == [
        "first",
        "second",
        "after compaction",
        "in the fork",
    ]


def test_switching_agent_sends_the_next_turn_to_the_new_agent_only(user, claude, app_server):
    old, new = app_server.new_agent(), app_server.new_agent()
    user.run("agents", "use", old)
    session = claude.headless("first")
    user.run("agents", "use", new)
    claude.headless("second", "--resume", session)

    assert (app_server.prompts(old), app_server.prompts(new)) == (["first"], ["second"])
