"""When hooks cannot start or cannot write, the user is told, and off still means off."""

import sys

import pytest

from tests.support.forkserver import UNPRIVILEGED_VARIABLE
from tests.support.system import disk_full_at, run_hook


def turn(session, prompt, hook):
    """As the client would record it."""
    session.record_hook("SessionStart", hook(session, "SessionStart"))
    session.write("user", prompt)
    output = hook(session, "UserPromptSubmit")
    session.record_hook("UserPromptSubmit", output)
    session.write("assistant", f"Done: {prompt}")
    return output.message


def without_python(session, event):
    return run_hook(
        session, event, session.user.hook_command(event).replace(sys.executable, "/gone")
    )


def on_a_full_disk(session, event):
    return run_hook(session, event, session.user.hook_command(event), preexec_fn=disk_full_at(0))


def with_a_damaged_file(session, event):
    moves = session.user.state / "moves.json"
    moves.write_text("{,")
    output = run_hook(session, event, session.user.hook_command(event))
    moves.unlink()
    return output


@pytest.mark.parametrize(
    "hook",
    [
        without_python,
        on_a_full_disk,
        pytest.param(with_a_damaged_file, marks=pytest.mark.logs_failure),
    ],
)
@pytest.mark.parametrize("where", ["variable", "config.json"])
def test_a_turn_that_was_off_stays_out_of_every_later_import(user, hook, where):
    session = user.past_session("before")
    user.run("install")
    if where == "variable":
        session.env["LETTA_MODE"] = "off"
    else:
        user.run("config", "set", "mode", "off")
    assert "off the record" in turn(session, "zebra", hook)

    session.env.clear()
    user.run("config", "unset", "mode")
    session.prompt("after")
    session.turn("after")
    session.fork().turn("in a fork")
    user.run("install")
    assert b"zebra" not in user.stored_bytes()
    assert user.found("after") == [session.name]
    assert "zebra" not in user.run("inspect", session.name).stdout


def test_a_session_whose_hooks_could_not_start_is_reported_and_then_imported(user):
    user.run("install")
    session = user.session()
    assert "Run `subcon install` again" in turn(session, "giraffe", without_python)

    assert session.name in user.run("status", status=1).stdout
    user.run("install")
    assert (user.found("giraffe"), user.status()["problems"]) == ([session.name], [])


def test_a_session_that_ran_on_a_full_disk_is_captured_by_the_next_worker(user):
    user.run("install")
    session = user.session()
    assert "cannot be captured" in turn(session, "giraffe", on_a_full_disk)
    user.run("status", status=1)

    user.session(project=user.new_project("blog")).start()
    assert (user.found("giraffe"), user.status()["problems"]) == ([session.name], [])


@pytest.mark.parametrize(("mode", "told"), [("off", "off the record"), ("", "cannot be captured")])
def test_a_folder_that_cannot_be_entered_is_reported(user, mode, told):
    user.run("install")
    user.state.chmod(0)
    message = user.session(LETTA_MODE=mode, **{UNPRIVILEGED_VARIABLE: "1"}).prompt().message
    user.state.chmod(0o700)
    assert told in message


@pytest.mark.logs_failure
def test_so_is_one_that_had_ended_and_was_resumed_while_its_hooks_failed(user):
    session = user.session()
    session.turn("before")
    session.end()
    assert "cannot be captured" in turn(session, "giraffe", with_a_damaged_file)
    user.session().start()
    assert user.prompts() == ["before", "giraffe"]


@pytest.mark.logs_failure
def test_an_excluded_projects_worktree_is_off_though_its_hooks_fail(user, repository, git):
    git("worktree", "add", user.folder / "feature")
    user.run("config", "set", "exclude", "shop")
    session = user.session(project=user.folder / "feature")
    assert "off the record" in turn(session, "zebra", with_a_damaged_file)


def test_a_session_whose_older_hooks_failed_in_an_unknown_mode_waits_for_the_users_word(user):
    session = user.session()
    failed = {
        "type": "hook_success",
        "stdout": "",
        "stderr": "/gone: not found",
        "command": "/gone /a/subcon/__main__.py start-session --hook || true",
    }
    session.write("attachment", "", attachment=failed)
    session.write("user", "zebra")

    assert str(session.transcript) in user.run("sync", "--all").stderr
    assert user.found("zebra") == []
    user.run("sync", session.transcript)
    assert user.found("zebra") == [session.name]


def test_a_pipe_that_holds_no_payload_does_not_make_a_hook_call(user):
    user.session(SUBCON_BACKGROUND="off").turn("one")
    assert "Captured 2 messages" in user.run("sync", stdin="x\n").stderr
