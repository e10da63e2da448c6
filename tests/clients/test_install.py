import json
import subprocess
import sys
from pathlib import Path

import pytest

from subcon.home import LAUNCHER
from tests.support.system import run_hook

THEIRS = {"type": "command", "command": "notify-send 'subcon sync is done'"}
SETTINGS = {"model": "öpus", "hooks": {"Stop": [{"hooks": [THEIRS]}], "Notification": []}, "z": 1}


@pytest.fixture
def file(user):
    user.claude.mkdir()
    (user.claude / "settings.json").write_text(json.dumps(SETTINGS))
    return user.claude / "settings.json"


def commands(file):
    hooks = json.loads(file.read_bytes())["hooks"]
    return {
        event: [h["command"] for g in groups for h in g["hooks"]] for event, groups in hooks.items()
    }


def test_install_adds_its_hooks_once_and_uninstall_takes_only_those_away(user, file):
    original = file.read_bytes()
    user.run("install")
    installed = file.read_bytes()
    assert "already" in user.run("install").stdout

    assert file.read_bytes() == installed
    assert commands(file)["Stop"] == [THEIRS["command"], user.hook_command("Stop")]
    assert {
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "StopFailure",
        "PreCompact",
        "SessionEnd",
    } < commands(file).keys()
    assert [backup.read_bytes() for backup in user.claude.glob("*.backup-*")] == [original]
    user.run("uninstall")
    assert list(json.loads(file.read_bytes()).items()) == list(SETTINGS.items())


def test_a_stale_entry_is_replaced_even_inside_someone_elses_group(user, file):
    stale = {"type": "command", "command": "/old/venv/bin/subcon sync --hook"}
    file.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS, stale]}]}}))
    user.run("install")
    assert commands(file)["Stop"] == [THEIRS["command"], user.hook_command("Stop")]


@pytest.mark.parametrize(
    "text", ['{"hooks": {', "// comment\n{}", "[]", '{"hooks": []}', '{"hooks": {"Stop": 1}}']
)
def test_a_file_that_cannot_be_understood_is_refused_and_left(user, file, text):
    file.write_text(text)
    for command in ("install", "uninstall"):
        assert str(file) in user.run(command, status=1).stderr
    assert file.read_text() == text


def test_a_linked_file_stays_a_link_and_keeps_its_permissions(user, file):
    real = file.rename(user.folder / "dotfiles.json")
    real.chmod(0o644)
    file.symlink_to(real)
    user.run("install")
    assert (file.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o644)
    assert "PreToolUse" in commands(real)


@pytest.mark.parametrize("linked", ["settings.json", "."])
def test_no_backup_lands_in_a_linked_dotfiles_repository(user, file, linked):
    dotfiles, link = user.new_project("dotfiles"), user.claude / linked
    link.symlink_to(link.rename(dotfiles / "claude"))
    backup = Path(user.json("install")["backup"])
    assert (backup.is_relative_to(user.state), json.loads(backup.read_text())) == (True, SETTINGS)
    assert not list(dotfiles.rglob("*backup*"))


def test_the_hooks_cannot_exit_2_once_subcon_is_gone_and_status_notices(user, file):
    user.run("install")
    assert user.status()["problems"] == []
    file.write_text(file.read_text().replace(str(LAUNCHER), "/gone/subcon/__main__.py"))

    assert (
        subprocess.run(commands(file)["PreToolUse"][0], shell=True, capture_output=True).returncode
        == 0
    )
    assert "/gone/subcon/__main__.py, which is gone" in user.run("status", status=1).stdout


def test_install_imports_history_and_says_where_transcripts_will_go(user, fake):
    session = user.past_session("zebra")
    assert fake.url in user.run("install").stdout
    assert "stay on this machine" in user.run("install", env={"LETTA_BASE_URL": ""}).stdout
    assert (user.found("zebra"), fake.requests) == ([session.name], [])


def test_hooks_use_the_platforms_folders_that_install_resolved(user):
    del user.env["SUBCON_HOME"]
    user.run("install")
    session = user.past_session("zebra", "Done")
    run_hook(session, "Stop", commands(user.claude / "settings.json")["Stop"][0])

    user.state = Path(user.status()["store"]).parent
    user.settle()
    assert user.state.is_relative_to(user.folder)
    assert user.found("zebra") == [session.name]


def test_install_allows_recall_beside_the_users_rules_and_can_be_told_not_to(user, file):
    theirs = {"allow": ["Bash(subcon search:*)"], "deny": ["Read(.env)"]}
    file.write_text(json.dumps({"permissions": theirs}))
    assert "lets the model run `subcon recall`" in user.run("install").stdout
    assert json.loads(file.read_text())["permissions"]["allow"] == [
        "Bash(subcon search:*)",
        "Bash(subcon recall:*)",
        f"Bash({Path(sys.executable).with_name('subcon')} recall:*)",
    ]
    user.run("install", "--no-allow")
    assert json.loads(file.read_text())["permissions"] == theirs
