"""The real client with the hooks as Windows gets them, and with settings that turn hooks off."""

import json
import subprocess
import sys

import pytest

from subcon.clients.hook_commands import handler
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.home import Home
from tests.live.support import recalled

pytestmark = pytest.mark.live


@pytest.fixture
def without_a_shell(user, claude):
    file = user.claude / "settings.json"
    settings = json.loads(file.read_text())
    for event, (group,) in settings["hooks"].items():
        group["hooks"][0] |= handler(DEFAULT_CLIENT, Home(user.state, user.state), event, "win32")
    file.write_text(json.dumps(settings))
    return file


def test_hooks_that_need_no_shell_capture_and_recall(user, claude, without_a_shell):
    claude.script({"Webhook retries": ["Agreed: exponential backoff, capped at 60 seconds."]})
    claude.headless("Webhook retries must back off, or the gateway bans us.")
    claude.headless("Add retries to the refund webhook")
    assert "capped at 60" in recalled(claude.told("refund webhook"))
    assert user.status()["problems"] == []


def test_when_they_cannot_start_nothing_is_blocked_and_no_import_takes_the_session(
    user, claude, without_a_shell
):
    without_a_shell.write_text(without_a_shell.read_text().replace(sys.executable, "/gone/python"))
    claude.headless("zebra")
    assert claude.told("zebra")
    assert "may have been off" in user.run("sync", "--all").stderr
    assert user.found("zebra") == []


OFF, ON = {"disableAllHooks": True}, {"disableAllHooks": False}


@pytest.mark.parametrize(
    "files",
    [
        {"shop/.claude/settings.json": OFF},
        {"shop/.claude/settings.local.json": OFF},
        {"shop/.claude/settings.json": OFF, "shop/.claude/settings.local.json": ON},
        {"etc/claude-code/managed-settings.json": OFF},
        {"etc/claude-code/managed-settings.json": ON, "shop/.claude/settings.json": OFF},
        {"etc/claude-code/managed-settings.json": {"allowManagedHooksOnly": True}},
        {"etc/claude-code/managed-settings.d/10-hooks.json": {"allowManagedHooksOnly": True}},
        {"etc/claude-code/managed-settings.json": {"strictPluginOnlyCustomization": ["hooks"]}},
        {"etc/claude-code/managed-settings.json": {"strictPluginOnlyCustomization": ["skills"]}},
        {"shop/.claude/settings.json": {"allowManagedHooksOnly": True}},
        *(
            {"shop/.claude/settings.json": f"\ufeff{json.dumps(OFF)}".encode(encoding)}
            for encoding in ("utf-8", "utf-16-le", "utf-16-be")
        ),
        {"shop/.claude/settings.json": json.dumps(OFF).encode("utf-16-le")},
        {"shop/.claude/settings.json": b'{"disableAllHooks": true,}'},
        {"shop/.claude/settings.json": b'// for now\n{"disableAllHooks": true}'},
    ],
)
def test_status_says_that_hooks_work_exactly_when_the_client_runs_them(user, claude, files):
    for name, settings in files.items():
        (user.folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = settings if isinstance(settings, bytes) else json.dumps(settings).encode()
        (user.folder / name).write_bytes(data)
    (user.folder / "etc").mkdir(exist_ok=True)

    def run(*command):
        """With the user's `etc` laid over /etc, for this command alone."""
        script = 'mount -t overlay overlay -o "lowerdir=$HOME/etc:/etc" /etc && exec "$@"'
        apart = ["unshare", "--mount", "sh", "-c", script, "-", *command]
        return subprocess.run(apart, env=user.env, cwd=user.project, input=b"", capture_output=True)

    foreseen = json.loads(run("subcon", "status", "--json").stdout)["hooks"]
    assert run(claude.program, "-p", "zebra").returncode == 0
    user.settle()
    assert foreseen == bool(user.found("zebra"))
