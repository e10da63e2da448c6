"""`subcon mcp`, registered as the docs say, in the real clients."""

import subprocess

import pytest

from subcon.clients.registry import CLIENTS

pytestmark = pytest.mark.live

DECISION = ("How do we round tax?", "Per line, half-even, as the zebra ledger does.")


@pytest.fixture
def earlier(user):
    """Only the tool can tell of it, and once it is forgotten nothing may."""
    session = user.past_session(*DECISION)
    user.run("sync", "--all")
    user.env |= {"SUBCON_RECALL": "off", "SUBCON_BRIEFING": "off"}
    return session


def is_gone_once_forgotten(user, session):
    user.run("forget", session.name, "--yes")
    return b"zebra" not in user.stored_bytes()


def test_claude_code_looks_something_up_and_the_result_is_not_captured(user, claude, earlier):
    register = [claude.program, "mcp", "add", "--scope", "user", "subcon", "--", "subcon", "mcp"]
    subprocess.run(register, env=user.env, cwd=user.project, check=True, capture_output=True)
    look_up = {"tool": "mcp__subcon__recall", "input": {"words": "round tax"}}
    # The client waits only two seconds for a server, so its first request may lack the tools.
    wait = {"tool": "WaitForMcpServers", "input": {}}
    claude.script({"look it up": [[wait], [look_up], "Found it."]})
    claude.headless("look it up", allowed="mcp__subcon")

    assert f"Claude: {DECISION[1]}" in claude.told("look it up")
    assert user.prompts()[-1] == "look it up"
    assert is_gone_once_forgotten(user, earlier)


def test_codex_looks_something_up_by_command_and_by_tool(user, codex, earlier):
    codex.run("mcp", "add", "subcon", "--env", f"SUBCON_HOME={user.state}", "--", "subcon", "mcp")
    command = f"{CLIENTS['codex'].program()} recall round tax"
    scripts = {
        "by command": f'text(await tools.exec_command({{cmd: "{command}"}}))',
        "by tool": 'text(await tools.mcp__subcon__recall({words: "round tax"}))',
    }
    codex.script({cue: [[{"script": script}], "Found it."] for cue, script in scripts.items()})
    for cue in scripts:
        codex.headless(
            cue, "--sandbox", "workspace-write", "-c", "mcp_servers.subcon.required=true"
        )
        assert "zebra ledger" in codex.told(cue)

    assert user.prompts()[-2:] == list(scripts)
    assert is_gone_once_forgotten(user, earlier)
