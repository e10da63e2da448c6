"""The claude agent, with a stand-in program. `live/test_without_letta.py` runs the real one."""

import json
import sys

import pytest

from subcon.backends.base import Turn
from subcon.backends.claude import agent as backend
from subcon.errors import AgentError
from subcon.settings import Settings
from subcon.store.database import scratch_store
from tests.support.user import editor_that_writes

PROGRAM = f"""#!{sys.executable}
import json, os, pathlib, sys, time
here = pathlib.Path(__file__).parent
for question in {{"--version", "status"}} & set(sys.argv):
    sys.exit(print((here / question).read_text()))
call = dict(prompt=sys.stdin.read(), arguments=sys.argv[1:], files=os.listdir())
call["env"] = dict(os.environ)
call["system"] = open(sys.argv[sys.argv.index("--system-prompt-file") + 1]).read()
print(json.dumps(call), file=(here / "calls").open("a"), flush=True)
result = json.loads((here / "result").read_text())
time.sleep(result.get("sleep", 0))
print(json.dumps(result))
sys.exit(result.get("is_error", False))
"""


class Claude:
    def __init__(self, folder):
        self.program = folder / "claude"
        self.program.write_text(PROGRAM)
        self.program.chmod(0o755)
        self.program.with_name("calls").touch()
        self.answers()
        self.says("--version", "2.1.358 (Claude Code)")
        self.says("status", json.dumps({"loggedIn": True, "authMethod": "claude.ai"}))

    def says(self, question, text):
        self.program.with_name(question).write_text(text)

    def returns(self, **result):
        self.program.with_name("result").write_text(json.dumps(result))

    def answers(self, whisper="", **blocks):
        edits = [{"label": label, "value": value} for label, value in blocks.items()]
        self.returns(
            structured_output={"edits": edits, "whisper": whisper},
            usage={"input_tokens": 40, "output_tokens": 2},
        )

    def calls(self):
        return [
            json.loads(line) for line in self.program.with_name("calls").read_text().splitlines()
        ]


@pytest.fixture
def claude(user):
    claude = Claude(user.new_project("bin"))
    user.env["SUBCON_CLAUDE_COMMAND"] = str(claude.program)
    assert "Your Claude plan pays" in user.run("agents", "use", "claude").stdout
    return claude


def memory(user, **options):
    return {b["label"]: b["value"] for b in user.json("agents", "memory", **options) if b["value"]}


def test_no_call_is_made_until_the_agent_is_chosen(user, claude):
    user.run("agents", "use", "default")
    user.session().turn("We use pnpm")
    user.run("agents", "use", "claude")
    user.run("sync")
    assert claude.calls() == []


def test_preferences_follow_the_user_and_the_rest_stays_with_the_project(user, claude):
    claude.answers("Mind pnpm", user_preferences="Likes tabs", project_context="Uses pnpm")
    session = user.session()
    session.turn("We use pnpm")

    assert "Mind pnpm" in session.prompt().context
    assert memory(user, cwd=user.new_project("blog")) == {"user_preferences": "Likes tabs"}
    context = user.session(LETTA_MODE="full").start().context
    assert "About the project: Uses pnpm" in context
    assert "<project_context>\nUses pnpm\n</project_context>" in context
    assert (user.status()["turns_today"], user.status()["tokens_today"]) == (1, 42)
    assert list(user.project.iterdir()) == []


def test_the_child_is_cut_off_from_the_session_its_files_and_the_api_key(user, claude):
    inherited = {"ANTHROPIC_API_KEY": "billed", "CLAUDECODE": "1", "LETTA_API_KEY": "k"}
    user.session(**inherited).turn("We use pnpm")
    user.session(**inherited, SUBCON_CLAUDE_API_KEY="on").turn("We use pnpm")

    first, second = claude.calls()
    assert not first["env"].keys() & {*inherited, "CLAUDE_PROJECT_DIR"}
    assert (first["files"], first["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"]) == ([], "1")
    assert first["arguments"][:7] == [
        "-p",
        "--safe-mode",
        "--tools",
        "",
        "--no-session-persistence",
        "--model",
        "haiku",
    ]
    assert second["env"]["ANTHROPIC_API_KEY"] == "billed"


def test_the_request_does_not_grow_and_blocks_keep_to_their_limits(user, claude):
    claude.answers(project_context="a lasting fact\n" * 1000, unknown_block="x")
    session = user.session()
    for number in range(4):
        session.turn(f"Deploy number {number}")

    assert len({len(call["prompt"]) for call in claude.calls()[1:]}) == 1
    (kept,) = memory(user).values()
    assert set(kept.split("\n")) == {"a lasting fact"}
    assert len(kept) <= backend.LIMITS["project_context"]


def test_the_user_is_told_when_a_block_is_cut_to_its_limit(user, claude):
    claude.answers(guidance="\n".join(f"rule {number}" for number in range(200)))
    session = user.session()
    session.turn("We use pnpm")
    assert "guidance went over 600 characters" in session.prompt().message


def test_no_argument_holds_a_newline_which_windows_would_cut_it_at(user, claude):
    user.session().turn("We use pnpm")
    (call,) = claude.calls()
    assert "\n" not in "".join(call["arguments"])
    assert "\n# Whisper\n" in call["system"]


def test_an_old_client_is_named_as_the_cause(user, claude):
    claude.says("--version", "2.1.99 (Claude Code)")
    claude.returns(is_error=True)
    session = user.session()
    session.turn("We use pnpm")

    needs = "version 2.1.99, and the claude agent needs 2.1.169"
    assert needs in session.prompt().message
    assert needs in str(user.status()["problems"])
    assert needs in user.run("agents", "use", "claude").stderr


def test_a_used_up_plan_is_tried_for_one_session_only(user, claude):
    claude.returns(result="You've hit your limit", is_error=True)
    for _ in range(2):
        user.session(SUBCON_BACKGROUND="off").turn("We use pnpm")
    assert "hit your limit" in user.run("sync", status=1).stderr
    assert len(claude.calls()) == 1


def test_small_talk_waits_for_the_projects_next_batch(user, claude):
    first = user.session()
    first.turn("thanks!", "You're welcome.")
    first.end()
    assert claude.calls() == []

    user.session().turn("no, use pnpm")
    (call,) = claude.calls()
    assert call["prompt"].index("thanks!") < call["prompt"].index("no, use pnpm")
    assert user.status()["pending"] == 0


@pytest.mark.parametrize(
    "result",
    [
        {"result": "I cannot help with that."},
        {"result": "Not logged in", "is_error": True},
        {"structured_output": {"edits": "wrong shape"}},
    ],
)
def test_a_failed_call_stores_nothing_and_the_batch_stays_pending(user, claude, result):
    claude.returns(**result)
    session = user.session()
    session.turn("We use pnpm")
    assert (memory(user), user.status()["pending"], session.tool().raw) == ({}, 2, "")

    claude.answers(guidance="Use pnpm")
    user.run("sync")
    assert memory(user) == {"guidance": "Use pnpm"}


def test_a_call_is_ended_at_its_deadline(tmp_path, claude, monkeypatch):
    monkeypatch.setattr(backend, "CALL_SECONDS", 0.5)
    claude.returns(sleep=600)
    with scratch_store(tmp_path / "none") as store:
        agent = backend.ClaudeAgent(store, Settings({}, {}, claude_command=str(claude.program)), 1)
        with pytest.raises(AgentError, match="no answer"):
            agent.send(Turn("", "", "shop", None))


def test_undo_takes_edits_back_one_at_a_time(user, claude):
    user.run("agents", "memory", "--edit", "guidance", env=editor_that_writes("By hand"))
    claude.answers(guidance="A bad edit")
    user.session().turn("We use pnpm")

    assert user.json("agents", "memory", "--undo", "guidance") == [
        {"label": "guidance", "value": "By hand"}
    ]
    user.run("agents", "memory", "--undo", "guidance")
    assert memory(user) == {}
    user.run("agents", "memory", "--undo", "guidance", status=1)


def test_an_edit_that_is_too_long_is_refused_and_kept_as_a_draft(user, claude):
    result = user.run(
        "agents", "memory", "--edit", "guidance", env=editor_that_writes("x" * 601), status=1
    )
    assert str(user.state / "draft.txt") in result.stderr
    assert ((user.state / "draft.txt").read_text(), memory(user)) == ("x" * 601, {})


def test_so_is_one_that_the_editor_saved_in_another_encoding(user, claude):
    (saved := user.folder / "saved").write_text("café", "utf-16")
    editor = {"EDITOR": f"cp {saved}"}
    assert (
        "UTF-8" in user.run("agents", "memory", "--edit", "guidance", env=editor, status=1).stderr
    )
    assert ((user.state / "draft.txt").read_text("utf-16"), memory(user)) == ("café", {})


def test_ask_answers_from_the_memory_blocks_and_redacts_the_question(user, claude):
    claude.answers("You use pnpm.")
    assert user.run("agents", "ask", "is PASSWORD=hunter2 right?").stdout == "You use pnpm.\n"
    assert "PASSWORD=[REDACTED] right?" in claude.calls()[0]["prompt"]


def test_forget_reaches_the_blocks_and_their_history(user, claude):
    for context in ("Zebra is the client\nUses pnpm", "Uses pnpm\nZebra pays late"):
        claude.answers(project_context=context, user_preferences="Likes tabs")
        user.session().turn("We use pnpm")

    user.run("forget", "--match", "zebra", "--yes")
    assert memory(user)["project_context"] == "Uses pnpm"
    assert b"zebra" not in user.stored_bytes().lower()
    user.run("forget", "--project", ".", "--yes")
    assert memory(user) == {"user_preferences": "Likes tabs"}
    assert b"pnpm" not in user.stored_bytes()


def test_forgetting_within_one_project_leaves_the_others_blocks(user, claude):
    blog = user.new_project("blog")
    claude.answers(project_context="Zebra is the client")
    for project in (user.project, blog):
        user.session(project=project).turn("We use pnpm")
    user.run("forget", "--project", ".", "--match", "zebra", "--yes")
    assert (memory(user), memory(user, cwd=blog)) == (
        {},
        {"project_context": "Zebra is the client"},
    )


@pytest.mark.parametrize("difference", ["project", "account"])
def test_a_turn_goes_only_through_its_own_projects_and_accounts_claude(user, claude, difference):
    if difference == "project":
        work = user.session(project=user.new_project("work"), SUBCON_BACKGROUND="off")
    else:
        work = user.session(CLAUDE_CONFIG_DIR=str(user.folder / "work"), SUBCON_BACKGROUND="off")
    work.turn("confidential merger")
    user.session().turn("We use pnpm")

    (call,) = claude.calls()
    assert "confidential" not in call["prompt"]


def test_a_correction_in_plain_words_is_not_small_talk(user, claude):
    user.session().turn("don't do that again")
    assert len(claude.calls()) == 1


def test_a_missing_program_is_a_problem_at_once(user):
    user.env["SUBCON_CLAUDE_COMMAND"] = "/no/such/claude"
    assert "Cannot find" in user.run("agents", "use", "claude").stderr
    assert "Cannot find" in str(user.status()["problems"])


@pytest.mark.parametrize("lines", [40, 150], ids=["within its limit", "over its limit"])
def test_the_newest_line_is_never_the_one_that_is_cut(user, claude, lines):
    old = [f"Module {number} keeps its own cache." for number in range(lines)]
    claude.answers(project_context="\n".join(old[:125]))
    user.session().turn("We use pnpm")
    claude.answers(project_context="\n".join([*old[:20], "CORRECTION: we use bun.", *old[20:132]]))
    user.session().turn("We use bun")

    assert "CORRECTION: we use bun." in memory(user)["project_context"]
    output = user.session().start()
    assert ("CORRECTION" in output.context, "oldest lines" in output.message) == (True, lines > 100)
