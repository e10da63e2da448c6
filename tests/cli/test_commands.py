"""The command line as a whole: help, errors, completions and the demo."""

import shutil
import subprocess

import pytest

from docs.generate import ROOT, contexts, generated
from subcon.settings import SETTINGS
from tests.support.system import modules_in


@pytest.mark.parametrize("name", generated())
def test_generated_files_are_up_to_date(name):
    assert (ROOT / name).read_text("utf-8") == generated()[name], "run python docs/generate.py"


def test_the_manual_lists_every_setting():
    page = (ROOT / "docs" / "configuration.md").read_text("utf-8")
    names = [name for s in SETTINGS for name in (s.stored and s.name, s.variable) if name]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_every_commands_help_has_an_example():
    assert [
        c.command_path
        for c in contexts()
        if f"  {c.command_path}" not in c.get_help().partition("Example:")[2]
    ] == []


@pytest.mark.new_processes
def test_help_and_completion_load_no_heavy_module(user):
    for arguments in (
        ["--help"],
        ["sync", "--help"],
        ["agents", "use", "--help"],
        ["inspect", "-h"],
        ["mcp", "-h"],
    ):
        stderr = user.run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        imported = modules_in(stderr)
        assert "click" in imported
        assert not imported & {"rich", "msgspec", "letta_client", "sqlite3", "filelock", "mcp"}


@pytest.mark.new_processes
def test_reaching_letta_loads_nothing_for_drawing(user, agent):
    imported = modules_in(user.run("agents", "list", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr)
    assert ("httpx" in imported, imported & {"rich", "pygments"}) == (True, set())


def test_a_failure_is_one_line_and_a_usage_error_exits_2(user):
    assert (
        user.run("inspect", "gone.jsonl", status=1).stderr
        == "Error: gone.jsonl: No such file or directory.\n"
    )
    assert "Did you mean 'search'?" in user.run("serach", status=2).stderr


def test_a_closed_pipe_ends_a_command_quietly(user):
    user.past_session(*["word " * 2000] * 100)
    process = user.start("inspect", "--no-redact")
    process.stdout.read(10)
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()


@pytest.mark.new_processes
def test_the_demo_recalls_a_decision_and_leaves_nothing_behind(user, fake):
    scratch = user.new_project("tmp")
    output = user.run("demo", env={"TMPDIR": str(scratch)}).stdout

    assert "WEBHOOK_SECRET=[REDACTED]" in output
    assert "Still to do: Quote addresses with commas" in output
    assert "ROUND_HALF_EVEN" in output.partition("<subcon_recall>")[2]
    assert (list(scratch.iterdir()), user.state.exists(), fake.requests) == ([], False, [])


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fo", "forget"),
        ("forget ab", "abc-123"),
        ("agents use He", "Helper"),
        ("config set rec", "recall"),
        ("sessions --br", "--branch"),
        ("status --injected ab", "abc-123"),
        ("imp", "import"),
        ("sync --dr", "--dry-run"),
    ],
)
def test_bash_completes_commands_sessions_and_agents_from_local_state(
    user, fake, agent, line, expected
):
    user.session("abc-123").turn("one")
    fake.requests.clear()
    program = (
        f"source {ROOT}/completions/subcon.bash; COMP_WORDS=(subcon {line});"
        f' COMP_CWORD={len(line.split())}; _subcon_completion subcon; echo "${{COMPREPLY[@]}}"'
    )
    assert (
        subprocess.check_output(["bash", "-c", program], env=user.env, text=True) == f"{expected}\n"
    )
    assert fake.requests == []
