"""The real Codex, alone and beside the real Claude Code."""

import json

import pytest

from tests.live.support import recalled
from tests.support.peer import script
from tests.support.user import wait_until

pytestmark = pytest.mark.live


def say(terminal, prompt):
    """The scripts answer a prompt in capitals."""
    terminal.type(prompt)
    terminal.expect(prompt.upper())
    terminal.user.settle()


def test_a_decision_made_in_either_client_reaches_the_model_in_the_other(user, claude, codex):
    codex.script({"Webhook retries": ["Agreed: exponential backoff, capped at 60 seconds."]})
    claude.script({"Invoice tax": ["Agreed: invoice tax is rounded per line, half to even."]})
    codex.headless("Webhook retries must back off, or the gateway bans us.")
    claude.headless("Invoice tax rounding has to match the ledger.")

    claude.headless("Add retries to the refund webhook")
    codex.headless("Add tax rounding to the credit invoice")

    assert "capped at 60 seconds" in recalled(claude.told("refund webhook"))
    assert "half to even" in recalled(codex.told("credit invoice"))
    status = user.status()
    assert ([client["fired"] for client in status["clients"]], status["problems"]) == (
        [True] * 2,
        [],
    )


def test_edits_reach_the_briefing_and_resume_and_fork_store_each_turn_once(user, codex):
    patch = json.dumps("*** Begin Patch\n*** Add File: tax.py\n+1\n*** End Patch")
    codex.script({"add tax": [[{"script": f"await tools.apply_patch({patch})"}], "Half done."]})
    first = codex.headless("add tax", "--sandbox", "workspace-write")
    codex.headless("hello")
    assert "Changed: tax.py\\nEnded: Half done." in codex.told("hello")

    codex.headless("resumed", "resume", first)
    codex.headless("forked", "fork", first)
    codex.headless("never written", "--ephemeral")
    codex.run("archive", first)
    user.run("sync", "--all")
    assert user.prompts() == ["add tax", "hello", "resumed", "forked"]


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("hooks.json", lambda text: f"\ufeff{text}"),
        ("hooks.json", lambda text: text.replace("{", '{"$schema": "x",', 1)),
        ("hooks.json", lambda text: text.replace("{", '{"description": "x",', 1)),
        ("config.toml", lambda text: f"\ufeff{text}"),
        ("config.toml", lambda text: f"features.codex_hooks = false\n{text}"),
    ],
)
def test_status_says_that_hooks_work_exactly_when_codex_runs_them(user, codex, name, edit):
    file = codex.home / name
    file.write_text(edit(file.read_text("utf-8")), "utf-8")
    foreseen = user.status()["problems"] == []
    codex.headless("zebra")
    assert foreseen == bool(user.found("zebra"))


def test_terminals_that_share_the_daemon(user, codex, fake):
    """Neither's turns go to the agent of the first, a rewind counts, and the marker holds."""
    codex.script({text: [text.upper()] for text in ("giraffe", "okapi", "lemur", "zebra")})
    with codex.interactive("first", LETTA_AGENT_ID=fake.add_agent()) as first:
        say(first, "giraffe")
        with codex.interactive("second") as second:
            say(second, "okapi")
            second.expect("stays on this machine")
            wait_until(lambda: "okapi" in user.prompts())
            second.press_until("Escape", "esc again")
            second.press_until("Escape", "rewind")
            second.press_until("Enter", "reverted")
            second.tmux("send-keys", "C-u")
            say(second, "lemur")
            wait_until(lambda: "lemur" in user.prompts())
        first.type("subcon:off zebra")
        first.expect("off the record")
        first.expect("ZEBRA")

    user.run("sync", "--all")
    assert user.prompts() == ["giraffe", "(okapi)", "lemur"]
    assert b"zebra" not in user.stored_bytes().lower()
    assert not any(word in json.dumps(fake.requests) for word in ("giraffe", "okapi", "lemur"))


def test_under_exec_a_variable_chooses_the_agent_and_its_reply_comes_back(user, codex, agent, peer):
    prompt = script({"say": "Mind the ledger"})
    session = codex.headless(prompt)
    codex.headless("and now?", "resume", session)
    assert peer.prompts(agent) == [prompt, "and now?"]
    assert "Mind the ledger\\n</letta_message>" in codex.told("and now?")


def test_the_marker_works_in_claude_code_too(user, claude):
    claude.script({"zebra": ["ZEBRA"]})
    with claude.interactive() as terminal:
        terminal.type("subcon:off zebra")
        terminal.expect("off the record")
        terminal.expect("ZEBRA")
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes().lower()
