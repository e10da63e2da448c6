import json
import sys

import pytest

from subcon.home import LAUNCHER
from tests.support.codex import CodexSession, add_samples
from tests.support.system import snapshot

THEIRS = {"hooks": [{"type": "command", "command": "notify-send done"}]}
INSTALL, UNINSTALL = ((command, "--client", "codex") for command in ("install", "uninstall"))


@pytest.fixture
def file(user):
    (user.folder / ".codex").mkdir()
    (user.folder / ".codex" / "hooks.json").write_text(json.dumps({"hooks": {"Stop": [THEIRS]}}))
    return user.folder / ".codex" / "hooks.json"


def hooks_in(file):
    return json.loads(file.read_bytes())["hooks"]


def approve(file):
    """As Codex records it."""
    events = "session_start user_prompt_submit pre_tool_use stop pre_compact interrupt session_end"
    places = (f"{event}:{int(event == 'stop')}:0" for event in events.split())
    entries = (f'[hooks.state."{file}:{place}"]\ntrusted_hash = "x"\n' for place in places)
    file.with_name("config.toml").write_text("".join(entries))


def test_install_appends_hooks_and_a_rule_and_approves_nothing(user, file):
    add_samples(user, "plan-mode")
    said = " ".join(user.run(*INSTALL).stdout.split())
    installed, rules = file.read_bytes(), file.parent / "rules" / "subcon.rules"

    assert "until you approve it" in said
    assert "Imported 1 session" in said
    assert hooks_in(file)["Stop"][0] == THEIRS
    assert 'prefix_rule(pattern=["subcon", "recall"], decision="allow")' in rules.read_text()
    assert (file.with_name("config.toml").exists(), user.claude.exists()) == (False, False)
    user.run(*INSTALL, "--no-allow")
    assert (file.read_bytes(), rules.exists()) == (installed, False)
    user.run(*INSTALL)
    user.run(*UNINSTALL)
    assert (hooks_in(file), rules.exists()) == ({"Stop": [THEIRS]}, False)


def test_the_entries_are_those_that_users_have_approved(user, file):
    """If this fails, an upgrade would leave every user's hooks unapproved."""
    user.run(*INSTALL, "--no-import")
    broken = (
        "The hooks cannot start, so nothing is captured. Run `subcon install --client codex` again."
    )
    off = "This turn is off the record, and no later import will store it."

    def run(command):
        state = user.state
        return f"{sys.executable} -I -S -X utf8 {LAUNCHER} {command} --hook {state} {state} codex"

    def tell(event):
        return (
            """{ echo "$LETTA_MODE" | grep -qisE '^ *off *$|"mode" *: *"off"' - """
            f"""{user.state}/config.json && echo '{{"hookSpecificOutput": {{"hookEventName": """
            f""""{event}", "additionalContext": "{off}"}}, "systemMessage": "subcon: {off} """
            f"""{broken}"}}' || echo '{{"systemMessage": "subcon: {broken}"}}'; }}"""
        )

    expected = {
        "SessionStart": (f"{run('start-session')} || {tell('SessionStart')}", 10),
        "UserPromptSubmit": (f"{run('whisper')} || {tell('UserPromptSubmit')}", 10),
        "PreToolUse": (f"{run('whisper')} || true", 10),
        **dict.fromkeys(("Stop", "PreCompact"), (f"{run('sync')} || true", 10)),
        **dict.fromkeys(("Interrupt", "SessionEnd"), (f"{run('sync')} || true", 3)),
    }
    assert {event: groups[-1] for event, groups in hooks_in(file).items()} == {
        event: {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        for event, (command, timeout) in expected.items()
    }


def test_no_other_hook_changes_place_which_would_cost_it_its_approval(user, file):
    copied = {"hooks": [{"type": "command", "command": user.hook_command("Stop")}]}
    file.write_text(json.dumps({"hooks": {"Stop": [copied, THEIRS]}}))
    user.run(*INSTALL)
    ours, theirs = hooks_in(file)["Stop"]
    assert (ours["hooks"][0]["command"], theirs) == (user.hook_command("Stop", "codex"), THEIRS)
    user.run(*UNINSTALL)
    assert hooks_in(file) == {"Stop": [{"hooks": []}, THEIRS]}


def test_a_plain_install_mentions_codex_and_leaves_it_and_its_history_alone(user, file):
    add_samples(user, "plan-mode")
    before = snapshot(file.parent)
    assert "`subcon install --client codex`" in " ".join(user.run("install").stdout.split())
    user.run("sync", "--all")
    assert snapshot(file.parent) == before
    assert (user.status()["sessions"], user.status()["problems"]) == (0, [])


def test_status_says_what_keeps_the_hooks_from_running_and_whether_they_have_fired(user, file):
    user.run(*INSTALL)
    assert "never fired" in user.run("status", status=1).stdout
    assert "until you approve it" in user.status()["problems"][0]

    approve(file)
    CodexSession(user).start()
    add_samples(user, "subagent", "imported-from-claude")
    next(file.parent.rglob("*-01a2d60e-3225-*")).unlink()
    status = user.status()
    assert [(c["client"], c["installed"], c["fired"]) for c in status["clients"]] == [
        ("claude-code", False, False),
        ("codex", True, True),
    ]
    assert status["problems"] == []

    unseen = CodexSession(user)
    unseen.write("user", "zebra")
    assert unseen.name in user.status()["problems"][0]
    file.with_name("config.toml").write_text("[features]\nhooks = false")
    assert "hooks = false" in user.status()["problems"][0]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.encode("utf-8-sig"), "no BOM"),
        (lambda text: text.encode("utf-16"), "no BOM"),
        (lambda text: text.replace("{", '{"$schema": "x",', 1).encode(), "$schema"),
        (lambda text: text.replace(": 3", ': "3"').encode(), "timeout"),
        (lambda text: b"", "`subcon install --client codex`"),
    ],
)
def test_status_names_a_file_of_hooks_that_codex_ignores(user, file, spoil, cause):
    user.run(*INSTALL)
    approve(file)
    file.write_bytes(spoil(file.read_text()))
    assert cause in str(user.status()["problems"])


def test_a_config_with_a_bom_is_read_as_codex_reads_it(user, file):
    user.run(*INSTALL)
    approve(file)
    config = file.with_name("config.toml")
    config.write_text(config.read_text(), "utf-8-sig")
    assert user.status()["problems"] == []
    config.write_text("[features]\ncodex_hooks = false", "utf-8-sig")
    assert "codex_hooks = false" in user.status()["problems"][0]
