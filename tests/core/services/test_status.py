"""`status` does not say that all is well when it is not."""

import json
import os
import sys
import venv
from pathlib import Path

import pytest

from subcon.clients.claude_code import hook_switches
from subcon.core.services.machine import is_on_network
from subcon.errors import SubconError
from subcon.store import sqlite_check
from tests.support.forkserver import UNPRIVILEGED_VARIABLE
from tests.support.system import run_hook


def save(file, settings):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings), "utf-8-sig")
    return file


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_hooks_that_a_project_turns_off_are_named_there_and_only_there(user, git, name):
    git("init")
    file = save(user.project / ".claude" / name, {"disableAllHooks": True})
    assert str(file) in user.run("install").stderr
    assert str(file) in user.run("status", status=1, cwd=user.new_project("shop/src")).stdout
    user.run("status", cwd=user.new_project("blog"))


@pytest.mark.parametrize(("encoding", "is_read"), [("utf-16-le", True), ("utf-16-be", False)])
def test_hooks_in_an_encoding_that_the_client_ignores_are_named(user, encoding, is_read):
    user.run("install")
    file = user.claude / "settings.json"
    file.write_text(f"\ufeff{file.read_text()}", encoding)
    assert ("Save it as UTF-8" not in str(user.status()["problems"])) == is_read


def test_a_project_can_turn_hooks_back_on(user):
    save(user.claude / "settings.json", {"disableAllHooks": True})
    user.run("install")
    user.run("status", status=1)
    save(user.project / ".claude" / "settings.json", {"disableAllHooks": False})
    user.run("status")


@pytest.mark.parametrize("name", ["managed-settings.json", "managed-settings.d/10-hooks.json"])
@pytest.mark.parametrize("switch", ["disableAllHooks", "allowManagedHooksOnly"])
def test_a_policy_against_hooks_is_named(tmp_path, monkeypatch, name, switch):
    monkeypatch.setattr(hook_switches, "_MANAGED", tmp_path / "policy")
    save(tmp_path / ".claude" / "settings.local.json", {switch: False})
    file = save(tmp_path / "policy" / name, {switch: True})
    assert f"{switch} is set in {file}" in hook_switches.why_no_hook_runs(tmp_path)


@pytest.mark.parametrize("file", [".claude/settings.json", "shop/.claude/settings.local.json"])
def test_the_mode_is_off_if_the_clients_settings_say_so(user, file):
    save(user.folder / file, {"env": {"LETTA_MODE": "off"}})
    assert user.status()["mode"] == "off"


@pytest.mark.logs_failure
def test_a_worker_that_lacks_a_library_is_named(user):
    user.run("install")
    venv.create(user.folder / "bare", symlinks=True)
    python, session = str(user.folder / "bare/bin/python"), user.session()
    run_hook(session, "Stop", user.hook_command("Stop").replace(sys.executable, python))
    user.settle()
    assert "Python cannot load" in user.run("status", status=1).stdout
    user.run("install")
    user.run("status")


def test_a_worker_that_died_unheard_is_named_once_it_is_overdue(user):
    user.run("install")
    session = user.session(**user.killed_at("subcon.core.capture.reading", "finish"))
    session.turn("one")
    user.run("status")
    os.utime(user.state / "worker-due", (0, 0))
    session.turn("two")
    assert "No worker has captured" in user.run("status", status=1).stdout
    user.session().start()
    assert (user.status()["problems"], user.prompts()) == ([], ["one", "two"])


def test_a_transcript_that_the_worker_cannot_read_is_named(user):
    user.run("install")
    session = user.session(**{UNPRIVILEGED_VARIABLE: "1"})
    session.write("user", "one")
    session.transcript.chmod(0)
    session.hook("PreCompact")
    assert f"Cannot read {session.transcript}" in user.run("status", status=1).stdout


def test_an_interpreter_that_cannot_be_run_is_named(user):
    user.run("install")
    python, settings = user.folder / "python", user.claude / "settings.json"
    python.touch()
    settings.write_text(settings.read_text().replace(sys.executable, str(python)))
    assert "not executable" in user.run("status", status=1).stdout


def test_a_store_that_cannot_be_written_is_named_before_a_turn_fails(user):
    user.run("install")
    (user.state / "journal.db").chmod(0o400)
    assert "Cannot write" in user.run("status", status=1, env={UNPRIVILEGED_VARIABLE: "1"}).stdout


def test_an_sqlite_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr(sqlite_check.sqlite3, "sqlite_version", "3.9.2")
    with pytest.raises(SubconError, match=r"needs SQLite 3\.33 .* has 3\.9\.2"):
        sqlite_check.require_capable_sqlite()


@pytest.mark.new_processes
def test_rules_are_cached_elsewhere_if_others_can_write_above_the_cache(user):
    shared, private = user.new_project(".cache"), user.new_project("tmp")
    shared.chmod(0o775)
    user.env |= {"KF_RULE_CACHE_DIR": str(shared / "rules"), "TMPDIR": str(private)}
    assert not any("cached" in problem for problem in user.status()["problems"])
    assert list(private.glob("*/*.vscdb"))

    user.env["TMPDIR"] = str(shared)
    assert "cannot be cached" in user.run("status", status=1).stdout


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("/home/zoe/.local", True), ("/home/local disk/a", False), ("/homework", False)],
)
def test_a_network_drive_is_told_from_a_local_one(folder, expected):
    mounts = "/dev/a / ext4 rw 0 0\nbox:/h /home nfs4 rw 0 0\nb /home/local\\040disk xfs rw 0 0\n"
    assert is_on_network(Path(folder), mounts) == expected
