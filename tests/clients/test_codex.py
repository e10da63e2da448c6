"""What Codex's records mean. No process is needed for that."""

import json
import shutil
from functools import partial

import pytest

from subcon.clients.glance import sender_of
from subcon.clients.registry import CLIENTS
from subcon.transcript.own_output import LEFT_OUT
from subcon.values import PROSE
from tests.support.codex import CODEX_SAMPLES
from tests.support.reading import line_by_line, read_with
from tests.support.user import SAMPLES

CODEX = CLIENTS["codex"]
CASES = sorted(folder.name for folder in CODEX_SAMPLES.iterdir() if folder.is_dir())
read = partial(read_with, CODEX)


@pytest.fixture
def transcripts(tmp_path, monkeypatch):
    """The bytes of each session in a case, oldest first."""

    def load(case):
        monkeypatch.setenv("CODEX_HOME", str(tmp_path / case))
        shutil.copytree(CODEX_SAMPLES / case, tmp_path / case / "archived_sessions")
        shutil.copy(CODEX_SAMPLES / "session_index.jsonl", tmp_path / case)
        for _, path in sorted(CODEX.transcripts()):
            with CODEX.open(path) as file:
                yield file.read()

    return lambda case: list(load(case))


def texts(data, *kinds):
    return [message.text for message in read(data)[0] if message.kind in kinds]


def rollout(*payloads, is_current=False):
    meta = {"type": "session_meta", "payload": {"id": "s", "cwd": "/shop"}}
    lines = [meta, *({"type": kind, "payload": payload} for kind, payload in payloads)]
    numbered = (line | {"ordinal": n if is_current else None} for n, line in enumerate(lines))
    return "".join(json.dumps(line) + "\n" for line in numbered).encode()


def event(kind, **fields):
    return "event_msg", {"type": kind} | fields


def item(kind, **fields):
    return event("item_completed", item={"type": kind, "id": "i"} | fields)


def call(name, output, **fields):
    return (
        ("response_item", {"type": "function_call", "name": name, "call_id": "c"} | fields),
        ("response_item", {"type": "function_call_output", "call_id": "c", "output": output}),
    )


@pytest.mark.parametrize("case", CASES)
def test_line_by_line_is_the_same_as_all_at_once_and_no_cursor_holds_text(transcripts, case):
    for data in transcripts(case):
        for stepwise, reader in line_by_line(CODEX, data.splitlines(keepends=True)):
            state = bytes(reader.cursor().parser).decode()
            assert not [m for m in stepwise if m.kind in PROSE and f'"{m.text}"' in state]
        assert (stepwise, reader.facts.unread) == (read(data)[0], 0)
        assert not [m for m in stepwise if any(t in m.text for t in ("CTX-", "AGENTS.md instr"))]


@pytest.mark.parametrize("case", ["code-mode-tools", "direct-tools", "legacy-migrated"])
def test_each_call_is_told_once_with_its_files_and_its_outcome(transcripts, case):
    messages, reader = read(transcripts(case)[0])
    outcomes = {m.call: m.kind for m in messages if m.kind in ("result", "error")}
    done = [
        (
            sorted(path.removeprefix("/home/dev/shop/") for path in m.files) or m.text,
            outcomes[m.call],
        )
        for m in messages
        if m.kind in ("call", "edit") and m.tool != "update_plan"
    ]
    assert done == [
        ("ls -a", "result"),
        (["gone.txt", "old.txt", "src/tax.py"], "result"),
        (["gone.txt", "new.txt", "old.txt", "src/tax.py"], "result"),
        ("cat nope.txt", "error"),
    ]
    assert ({m.branch for m in messages}, reader.facts.is_attended) == ({"main"}, False)


@pytest.mark.parametrize(
    ("case", "kind", "expected"),
    [
        ("direct-tools", "thinking", ["Round per line."]),
        ("direct-tools", "todos", ["Add tests"]),
        ("legacy-0.60", "error", ["ls: cannot access 'nope': No such file or directory\n"]),
        ("legacy-0.60", "result", ["hi\n"]),
        ("plan-mode", "plan", ["# Tax\n1. Round per line\n2. Add tests"]),
        ("plan-mode", "title", []),
        ("stop-hook-feedback", "prompt", ["one tool"]),
        ("subagent", "report", ["There are no files."]),
        ("tui-compact-rewind-fork", "command", ["!echo typed-by-user"]),
        ("tui-compact-rewind-fork", "cutoff", ["[Request interrupted by user]"]),
        ("tui-compact-rewind-fork", "result", [LEFT_OUT, LEFT_OUT]),
        ("tui-compact-rewind-fork", "title", ["Database choice"]),
        ("rewinds-and-question", "answer", ["(Asked: Which queue?) NATS"]),
        ("rewinds-and-question", "compaction", ["ok"]),
    ],
)
def test_what_the_samples_say(transcripts, case, kind, expected):
    assert texts(transcripts(case)[0], kind) == expected


def test_an_api_error_ends_its_turn(transcripts):
    assert "high demand" in texts(transcripts("api-error")[0], "cutoff")[0]


def test_each_rewind_names_the_first_prompt_that_it_takes_back(transcripts):
    messages, reader = read(transcripts("rewinds-and-question")[0])
    prompts = {message.entry: message.text for message in messages}
    assert [prompts[m.call] for m in messages if m.kind == "rewind"] == ["three", "two", "one"]
    assert reader.facts.is_attended


@pytest.mark.parametrize(
    ("before", "after"),
    [("legacy-resumed-and-forked", "legacy-migrated"), ("legacy-0.60", "legacy-0.60-migrated")],
)
def test_migration_changes_no_entry(transcripts, before, after):
    old, new = ([(m.entry, m.text) for m in read(transcripts(c)[0])[0]] for c in (before, after))
    assert old == new != []


def test_the_turn_ids_that_migration_makes_up_join_no_two_sessions(transcripts):
    (data,) = transcripts("legacy-0.60-migrated")
    one, other = (read(each)[0][0] for each in (data, data.replace(b"01a2d66a", b"01a2d66b")))
    assert (one.text, one.entry != other.entry) == (other.text, True)


def test_a_subagent_and_an_import_say_nothing_but_a_turn_after_the_import_counts(transcripts):
    imported = transcripts("imported-from-claude")
    for data in (transcripts("subagent")[1], *imported):
        messages, reader = read(data)
        assert (messages, reader.facts.folders) == ([], [])
    more = rollout(event("task_started", turn_id="t"), event("user_message", message="Go on"))
    assert texts(imported[0] + more, *PROSE) == ["Go on"]


@pytest.mark.parametrize(
    ("payloads", "expected"),
    [
        (
            [
                event(
                    "user_message",
                    message="# Context from my IDE setup:\nx\n## My request for Codex:\nFix",
                )
            ],
            [("prompt", "Fix")],
        ),
        (
            [
                item(
                    "UserMessage",
                    content=[{"type": "local_image"}, {"type": "text", "text": "Why?"}],
                )
            ],
            [("prompt", "[image]\nWhy?")],
        ),
        (
            [
                item(
                    "CommandExecution",
                    command=["sh", "-c", "subcon recall tax"],
                    aggregated_output="x",
                )
            ],
            [("call", "subcon recall"), ("result", LEFT_OUT)],
        ),
        (
            [item("CommandExecution", command="subcon search tax", source="user_shell")],
            [("command", "!subcon search"), ("event", f"[Command Output]\n{LEFT_OUT}")],
        ),
        (
            call("recall", "x", namespace="mcp__subcon", arguments='{"words": "tax"}'),
            [("call", "subcon"), ("result", LEFT_OUT)],
        ),
        (
            call("exec", "x", input='text(await tools.mcp__subcon__recall({words: "tax"}))'),
            [("call", "subcon"), ("result", LEFT_OUT)],
        ),
        (
            [item("McpToolCall", server="a", tool="b", status="failed", error={"message": "No"})],
            [("call", "{}"), ("error", "No")],
        ),
        (
            call("apply_patch", "verification failed", input="*** Update File: ../a.py\n"),
            [("edit", "/a.py"), ("error", "verification failed")],
        ),
        (
            [event("user_message", message="a"), event("thread_rolled_back", num_turns=5)],
            [
                ("prompt", "a"),
                ("rewind", "[The user rewound the session. The last 1 turn(s) are undone.]"),
            ],
        ),
        ([event("agent_message", message="Kept", error=7)], [("reply", "Kept")]),
    ],
)
def test_what_records_mean(payloads, expected):
    assert [(m.kind, m.text) for m in read(rollout(*payloads))[0]] == expected


def test_a_commit_is_recorded_even_if_the_command_outlasts_its_first_output():
    started = call(
        "exec_command",
        "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n",
        arguments='{"cmd": "git commit -m Tax"}',
    )
    ended = item("CommandExecution", id="c", aggregated_output="[main 1a2b3c4] Tax")
    messages, _ = read(rollout(*started, ended, is_current=True))
    assert [m.commits for m in messages if m.commits] == [("1a2b3c4",)]


def test_a_payload_shows_which_client_sent_it():
    codex = (CODEX_SAMPLES / "hook-payloads.jsonl").read_bytes().splitlines()
    claude = [path.read_bytes() for path in (SAMPLES / "hooks").glob("*.json")]
    claude.append(b'{"transcript_path":"/rollout-1/a.jsonl","prompt":"/rollout-2"}')
    assert set(map(sender_of, codex)) == {"codex"}
    assert set(map(sender_of, claude)) == {"claude-code"}


def test_no_context_passes_the_cap_in_bytes():
    output = json.loads(CODEX.hook_output("prompt", "税" * 5000, []))
    assert output["hookSpecificOutput"]["additionalContext"] == "税" * 3300


@pytest.mark.parametrize(("name", "titles"), [("Keys", ["Keys"]), ("Use the key ghp_1234…", [])])
def test_a_name_that_is_a_prompt_cut_short_is_no_title(tmp_path, monkeypatch, name, titles):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "session_index.jsonl").write_text(json.dumps({"id": "s", "thread_name": name}))
    assert texts(rollout(event("agent_message", message="Done")), "title") == titles
