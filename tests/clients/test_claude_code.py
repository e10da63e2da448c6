"""What Claude Code's records mean. No process is needed for that."""

import json
from functools import partial

import pytest

from subcon.clients.base import OFF_NOTICE
from subcon.clients.registry import DEFAULT_CLIENT
from subcon.transcript.documents import role_of
from subcon.transcript.own_output import LEFT_OUT
from subcon.values import ASIDES
from tests.support.reading import line_by_line, read_with
from tests.support.user import SAMPLES

REFUSAL = (
    "The user doesn't want to proceed with this tool use."
    " To tell you how to proceed, the user said:\n"
)
read = partial(read_with, DEFAULT_CLIENT)


def user(content, **fields):
    return {"type": "user", "message": {"content": content}} | fields


def assistant(content, **fields):
    return {"type": "assistant", "message": {"content": content}} | fields


def tool(name, arguments, result, *, is_error=False, **fields):
    outcome = {"type": "tool_result", "tool_use_id": "t", "content": result, "is_error": is_error}
    call = {"type": "tool_use", "id": "t", "name": name, "input": arguments}
    return assistant([call]), user([outcome], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def queued(prompt):
    return {"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}}


def lines_of(records):
    return [
        json.dumps({"uuid": None if r["type"] == "queue-operation" else f"e{n}"} | r).encode()
        + b"\n"
        for n, r in enumerate(records)
    ]


def parsed(*records):
    """The messages, which must be the same when each line is read by a worker of its own."""
    lines = lines_of(records)
    *_, (stepwise, _) = line_by_line(DEFAULT_CLIENT, lines)
    assert stepwise == read(b"".join(lines))[0]
    return stepwise


def said(*records):
    return [(message.kind, message.text) for message in parsed(*records)]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("ask-user-answer", "Neither, use NATS JetStream"),
        ("rejection-feedback", "never drop the coupons table"),
        ("channel-message", "Freeze the loyalty points rollout"),
        ("mid-turn-queue-only", "no, use pnpm"),
    ],
)
def test_the_users_words_are_the_users_once(case, words):
    files = (SAMPLES / "reported" / case).glob("*.jsonl")
    messages = [m for file in files for m in read(file.read_bytes())[0] if m.kind not in ASIDES]
    assert [role_of(message) for message in messages if words in message.text] == ["user"]


@pytest.mark.parametrize(
    "record",
    [
        user('<teammate-message teammate_id="a">Use Memcached</teammate-message>'),
        user(
            "Another Claude session sent a message:\n"
            '<teammate-message teammate_id="a">\nx\n</teammate-message>'
        ),
        user('<scheduled-task name="nightly">Check the build</scheduled-task>'),
        user("Check the build", scheduledTaskId="1"),
        user("Check the build", origin={"kind": "scheduled-task"}),
        user("Check the build", promptSource="system"),
        user("<command-name>/model</command-name>\n<command-args>sonnet</command-args>"),
    ],
)
def test_what_no_person_asked_is_the_systems(record):
    assert [message.kind for message in parsed(record)] == ["event"]


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (
            tool("ExitPlanMode", {}, REFUSAL + "keep the old API", is_error=True),
            ("answer", "keep the old API"),
        ),
        (
            tool(
                "AskUserQuestion",
                {},
                'User has answered your questions: "Which?"="The "new" one",'
                ' "When?"="Now". You can go on.',
            ),
            ("answer", '(Asked: Which?) The "new" one\n(Asked: When?) Now'),
        ),
        (
            tool(
                "AskUserQuestion",
                {},
                "",
                toolUseResult={
                    "answers": {"Which?": ["A", "B"]},
                    "annotations": {"Which?": {"notes": "B first"}},
                },
            ),
            ("answer", "(Asked: Which?) A, B B first"),
        ),
        (
            tool("ExitPlanMode", {}, "Approved.\n\n## Approved Plan (edited by user):\n# A"),
            ("plan", "# A"),
        ),
        (tool("ExitPlanMode", {}, "Approved.", toolUseResult={"plan": "# A"}), ("plan", "# A")),
        (
            [
                user(
                    "Implement the following plan:\n\n# A\n\n"
                    "If you need specific details from before exiting plan mode, read"
                )
            ],
            ("plan", "# A"),
        ),
        (tool("Task", {}, "Found it.\nagentId: a1 (for resuming)"), ("report", "Found it.")),
        (
            tool(
                "Agent", {}, "A frame. The report follows:\n  One\n  Two\nagentId: a (x)\n<usage>"
            ),
            ("report", "One\nTwo"),
        ),
        (tool("Agent", {}, "Async agent launched."), ("result", "Async agent launched.")),
        (
            tool(
                "TaskOutput",
                {},
                "<task_type>local_agent</task_type><status>completed</status>"
                "<output>\n[Tool: Read] {}\nFound it.\n</output>",
            ),
            ("report", "Found it."),
        ),
        (
            tool("Read", {"file_path": "a"}, "and then the user said:\nno"),
            ("result", "and then the user said:\nno"),
        ),
    ],
)
def test_prose_that_travels_as_a_tool_result_is_prose(records, expected):
    assert said(*records)[-1] == expected


@pytest.mark.parametrize(
    ("records", "prompts"),
    [
        ([queue("enqueue", "a"), queue("remove")], ["a"]),
        (
            [queue("enqueue", "a"), queue("enqueue", "b"), queue("remove"), queue("remove")],
            ["a", "b"],
        ),
        (
            [queue("enqueue", "a"), queue("popAll", "a"), queue("enqueue", "b"), queue("remove")],
            ["b"],
        ),
        ([queue("enqueue", "a"), queue("dequeue"), user("a")], ["a"]),
        ([queue("enqueue", "a"), queue("remove"), queued("a")], ["a"]),
        ([queue("enqueue", "a"), queued("a"), queue("remove")], ["a"]),
        ([queue("enqueue", "a"), queue("remove"), assistant("x"), queued("a")], ["a"]),
        ([queue("enqueue", "a")], []),
    ],
)
def test_a_prompt_typed_during_a_turn_counts_once(records, prompts):
    assert [text for kind, text in said(*records, assistant("ok")) if kind == "prompt"] == prompts


def test_a_cursor_holds_no_text():
    records = [
        user("zebra", parentUuid="p"),
        queue("enqueue", "zebra"),
        tool("Bash", {"command": "zebra"}, "")[0],
    ]
    assert b"zebra" not in bytes(read(b"".join(lines_of(records)))[1].cursor().parser)


def test_a_message_has_its_branch_call_files_and_commits():
    edit, _ = parsed(*tool("Edit", {"file_path": "/shop/a.py"}, "ok"))
    assert (edit.kind, edit.call, edit.files) == ("edit", "t", ("/shop/a.py",))
    output = "[vat (root-commit) 1a2b3c4] Round down\n 1 file changed"
    _, result = parsed(*tool("Bash", {"command": "git commit -m x"}, output, gitBranch="vat"))
    assert (result.call, result.commits, result.branch) == ("t", ("1a2b3c4",), "vat")
    assert parsed(*tool("Bash", {"command": "cat log"}, output))[1].commits == ()


def test_a_rewind_names_the_first_turn_that_it_undoes():
    turns = [user(text, parentUuid=parent) for text, parent in ("ap", "bq", "cr", "dq")]
    (rewind,) = [message for message in parsed(*turns) if message.kind == "rewind"]
    assert (rewind.call, "2 turn(s)" in rewind.text) == ("e1", True)


def test_a_forks_copy_is_known_by_the_id_of_its_original():
    assert parsed(user("a", forkedFrom={"messageUuid": "old"}))[0].entry == "old"


@pytest.mark.parametrize(
    "command",
    [
        "subcon search 'Jane Doe'",
        "cd src && /opt/venv/bin/subcon inspect 3f1c | head",
        '"/a venv/bin/subcon" recall Jane',
        "python -m subcon forget --match 'Jane Doe'",
        "echo $(subcon whisper --prompt Jane)",
    ],
)
def test_neither_the_words_nor_the_output_of_our_own_commands_are_kept(command):
    call, result = said(*tool("Bash", {"command": command}, "Jane's secret"))
    assert ("Jane" in call[1], result[1]) == (False, LEFT_OUT)
    escape = user(f"<bash-input>{command}</bash-input>"), user("<bash-stdout>Jane</bash-stdout>")
    assert "Jane" not in str(said(*escape))


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("mcp__subcon__recall", "Jane"),
        ("Read", '     5\t<message role="user">\n     6\tJane'),
        ("BashOutput", "Jane\n  2026-12-02  shop  c9ea81be-fa3b-423a-8eaf-f833296800a6\n"),
    ],
)
def test_our_output_is_known_when_it_comes_another_way(name, output):
    assert said(*tool(name, {}, output))[-1] == ("result", LEFT_OUT)


def test_a_command_that_only_mentions_us_keeps_its_output():
    assert said(*tool("Bash", {"command": "grep -r search subcon/"}, "hit"))[-1] == (
        "result",
        "hit",
    )


@pytest.mark.parametrize(
    "odd",
    [
        {"origin": "typed"},
        {"timestamp": 1767225600},
        {"cwd": ["a"], "gitBranch": {"name": "main"}},
        {"isMeta": {}},
        {
            "message": {
                "content": [{"type": "text", "text": "kept"}, {"type": "text", "text": []}, 7]
            }
        },
    ],
)
def test_a_field_of_an_unexpected_type_costs_only_that_field_and_is_counted(odd):
    messages, reader = read(b"".join(lines_of([user("kept") | odd])))
    assert ([(m.kind, m.text) for m in messages], reader.facts.unread) == ([("prompt", "kept")], 1)


def test_a_record_whose_message_has_another_name_is_counted():
    assert read(b'{"type": "user", "body": "lost"}\n')[1].facts.unread == 1


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("transcripts/*/*.jsonl")), ids=lambda p: p.stem[:8]
)
def test_the_real_client_writes_nothing_that_cannot_be_read(path):
    assert read(path.read_bytes())[1].facts.unread == 0


def test_a_turn_that_a_hook_declared_off_is_paused_until_the_next():
    shown = {"type": "hook_system_message", "hookEvent": "UserPromptSubmit", "content": OFF_NOTICE}
    off = [user("zebra"), {"type": "attachment", "attachment": shown}, assistant("zebra")]
    messages = parsed(user("a"), *off, user("<bash-input>zebra</bash-input>"), user("b"))
    assert {m.entry for m in messages if m.kind == "paused"} == {"e1", "e3", "e4"}
