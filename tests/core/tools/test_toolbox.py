"""What a Letta agent can and cannot do on this machine."""

import json
import os

import pytest

from subcon.core.tools import reading, writing
from subcon.core.tools.toolbox import RESULT_CHARACTERS, Toolbox
from tests.redaction.made_up import KEY_HEADER, KEY_LINES
from tests.support.peer import script
from tests.support.system import is_running
from tests.support.user import wait_until


@pytest.fixture
def call(user, git):
    files = {
        "src/cart.py": "TAX = 20\nDB_PASSWORD='hunter2'\nlast = 1\n",
        "src/deep/ui.tsx": "tax",
        "notes.txt": "\n".join([KEY_HEADER, *KEY_LINES, "-----END RSA PRIVATE KEY-----", "after"]),
        ".gitignore": "build/\n",
        "build/out.py": "TAX",
        ".env.local": "TAX",
        "deploy/Server.PEM": "TAX",
        "../outside/x.py": "TAX",
    }
    for name, text in files.items():
        (user.project / name).parent.mkdir(parents=True, exist_ok=True)
        (user.project / name).write_text(text)
    (user.project / "link").symlink_to(user.folder / "outside")
    (user.project / "alias.py").symlink_to(user.project / ".env.local")
    git("init")

    def call(tool, mode="read-only", **arguments):
        return Toolbox(mode, user.project).call(tool, json.dumps(arguments))

    return call


def test_read_gives_numbered_redacted_lines(call):
    assert call("Read", file_path="src/cart.py", offset=2, limit=1) == (
        "2\tDB_PASSWORD='[REDACTED]'",
        True,
    )


def test_reading_from_the_middle_of_a_key_shows_none_of_it(call):
    assert call("Read", file_path="notes.txt", offset=6).text == "6\t\n7\t\n8\tafter"


def test_searches_skip_what_is_ignored_sensitive_or_linked_out(call):
    assert call("Grep", pattern="(?i)^tax").text == "src/cart.py:1:TAX = 20\nsrc/deep/ui.tsx:1:tax"
    assert call("Glob", pattern="**/*.{py,tsx}").text == "src/cart.py\nsrc/deep/ui.tsx"
    assert call("Glob", pattern="src/*").text == "src/cart.py"


def test_grep_cannot_probe_a_secret(call):
    assert call("Grep", pattern="hunt").text == "No matches."


def test_a_folder_that_is_no_repository_keeps_its_hidden_files(user):
    (user.new_project("shop/.config") / "app.toml").write_text("x")
    (user.project / "a.txt").write_text("x")
    assert Toolbox("read-only", user.project).call("Glob", '{"pattern": "**"}').text == "a.txt"


def test_time_and_output_are_bounded(user, call, monkeypatch):
    monkeypatch.setattr(reading, "SEARCH_SECONDS", 0.5)
    (user.project / "big.txt").write_text(("a" * 200 + "!\n") * 5000)
    os.mkfifo(user.project / "pipe")

    assert "Stopped after" in call("Grep", pattern="^(a|aa)+$").text
    assert not call("Grep", pattern="(?R)").ok
    assert not call("Grep", pattern="((a{1000}){1000}){1000}").ok
    assert len(call("Read", file_path="big.txt", limit=5000).text) < RESULT_CHARACTERS + 20
    assert not call("Read", file_path="pipe").ok


@pytest.mark.parametrize("arguments", ["{", "{}", '{"file_path": 5}', '{"file_path": "a\\u0000"}'])
def test_bad_arguments_get_an_error(user, arguments):
    assert not Toolbox("read-only", user.project).call("Read", arguments).ok


def test_full_mode_writes_and_edits_inside_the_project_only(user, call):
    assert call("Write", "full", file_path="docs/new.md", content="one two").ok
    assert call("Edit", "full", file_path="docs/new.md", old_string="two", new_string="three").ok
    assert (user.project / "docs/new.md").read_text() == "one three"
    for path in ("../new.txt", "link/new.txt", ".git/hooks/pre-commit", ".claude/settings.json"):
        assert not call("Write", "full", file_path=path, content="x").ok
        assert not (user.project / path).exists()
    assert not call("Write", "full", file_path="src/cart.py", content="DB_PASSWORD='[REDACTED]'").ok


def test_bash_has_no_keys_and_is_ended_with_its_children(call, monkeypatch):
    monkeypatch.setenv("LETTA_API_KEY", "a")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "b")
    monkeypatch.setattr(writing, "COMMAND_SECONDS", 1)
    assert call("Bash", "full", command='echo "[$LETTA_API_KEY$ANTHROPIC_API_KEY]"').text == "[]\n"

    result = call("Bash", "full", command="sleep 600 & echo $!; wait")
    assert result.text.startswith("Ended after 1 s")
    child = int(result.text.split()[-1])
    wait_until(lambda: not is_running(child))


@pytest.mark.parametrize(
    ("mode", "offered"),
    [
        ("", ["Read", "Grep", "Glob"]),
        ("full", ["Read", "Grep", "Glob", "Write", "Edit", "Bash"]),
        ("off", []),
        ("everything", []),
    ],
)
def test_the_hooks_mode_decides_what_is_offered_and_what_is_run(user, fake, agent, mode, offered):
    session = user.session(LETTA_SDK_TOOLS=mode, SUBCON_BACKGROUND="off")
    session.turn("go", script({"call": [["Bash", {"command": "touch ran"}]]}))
    user.run("sync", env={"LETTA_SDK_TOOLS": "full"})

    body = next(body for route, _, body in fake.requests if route == "send")
    assert [tool["name"] for tool in body.get("client_tools", [])] == offered
    assert (user.project / "ran").exists() == (mode == "full")


def test_an_unknown_mode_is_an_error_in_the_terminal(user):
    assert (
        "read-only, full, off" in user.run("sync", env={"LETTA_SDK_TOOLS": "all"}, status=1).stderr
    )
