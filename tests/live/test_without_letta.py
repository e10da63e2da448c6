"""The real Claude Code client with no account: recall, the briefing and the claude agent."""

import json
import re

import pytest

from tests.live.support import answer, log_in, recalled, side_calls

pytestmark = pytest.mark.live


def test_a_decision_reaches_the_next_session_with_nothing_written_in_the_project(user, claude):
    assert not any(name.startswith("LETTA_") for name in user.env)
    claude.script({"Webhook retries": ["Agreed: exponential backoff, capped at 60 seconds."]})
    claude.headless("Webhook retries must back off, or the gateway bans us.")
    claude.headless("Add retries to the refund webhook")

    assert "capped at 60 seconds" in recalled(claude.told("refund webhook"))
    assert list(user.project.iterdir()) == []


def test_the_briefing_names_changed_files_and_open_tasks(user, claude):
    def task(subject):
        return [{"tool": "TaskCreate", "input": {"subject": subject, "description": subject}}]

    user.env["CLAUDE_CODE_ENABLE_TASKS"] = user.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    write = {"tool": "Write", "input": {"file_path": str(user.project / "tax.py"), "content": "1"}}
    done = {"tool": "TaskUpdate", "input": {"taskId": "1", "status": "completed"}}
    claude.script(
        {
            "add tax": [
                task("Write tax.py"),
                task("Test the rounding"),
                [write],
                [done],
                "Half done.",
            ]
        }
    )
    claude.headless("add tax")
    claude.headless("hello")

    assert "Changed: tax.py\\nStill to do: Test the rounding\\nEnded: Half done." in claude.told(
        "hello"
    )


def test_the_claude_agent_learns_and_whispers_with_one_side_call(user, claude):
    log_in(user)
    (user.project / "secret.txt").write_text("contents of the file")
    user.run("agents", "use", "claude")
    claude.script({"<memory>": answer("This project uses pnpm.", user_preferences="Uses pnpm.")})

    claude.headless(f"We use pnpm, never npm. Mail is at x @{user.project}/secret.txt")
    claude.headless("hello")

    told = claude.told("hello")
    assert told.count("This project uses pnpm.\\n</letta_message>") == 1
    assert "Uses pnpm." in told.partition("<subcon_briefing>")[2]
    (call,) = side_calls(claude)
    assert "haiku" in call["body"]["model"]
    assert [tool["name"] for tool in call["body"]["tools"]] == ["StructuredOutput"]
    assert "contents of the file" not in json.dumps(call)
    assert "made-up-login" in json.dumps(call["headers"])
    assert user.env["ANTHROPIC_API_KEY"] not in json.dumps(call)
    assert len(list(user.claude.glob("projects/*/*.jsonl"))) == 2
    assert user.status()["sessions"] == 2


def test_without_a_login_the_claude_agent_keeps_the_turn_until_the_key_is_allowed(user, claude):
    user.run("agents", "use", "claude")
    claude.script({"<memory>": answer()})
    claude.headless("We use pnpm, never npm.")

    status = user.status()
    assert (status["pending"], side_calls(claude)) == (2, [])
    assert "not logged in" in status["problems"][0]

    user.run("config", "set", "claude_api_key", "on")
    user.run("sync")
    assert len(side_calls(claude)) == 1


def test_an_answer_without_structured_output_stores_nothing(user, claude):
    log_in(user)
    user.run("agents", "use", "claude")
    claude.script({"<memory>": ["I would rather not."]})
    claude.headless("We use pnpm, never npm.")

    assert user.status()["pending"] == 2
    assert not any(block["value"] for block in user.json("agents", "memory"))


@pytest.mark.parametrize("is_on_path", [True, False])
def test_claude_looks_something_up_with_no_permission_prompt(user, claude, is_on_path):
    user.past_session("How do we round tax?", "Per line, half-even, because the ledger does.")
    user.past_session(*["Small matters"] * 2)
    user.run("sync", "--all")
    if not is_on_path:
        user.env["PATH"] = "/usr/bin:/bin"
    claude.headless("hello")
    command = re.search(r"`([^`]*) recall WORDS`", claude.told("hello"))[1]
    assert (command == "subcon") == is_on_path

    calls = [f"{command} recall ledger rounding", f"{command} remember nothing"]
    claude.script(
        {"look it up": [[{"tool": "Bash", "input": {"command": call}}] for call in calls]}
    )
    session = claude.headless("look it up", allowed="Read")
    assert re.search(r"\[\w{8}:1\] Claude: Per line, half-even", claude.told("look it up"))
    assert user.json("remember") == []  # the rule allows nothing else
    assert session not in user.found("half-even")
