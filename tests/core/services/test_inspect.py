import json
import os
import pty
from xml.etree import ElementTree

import pytest

from tests.support.peer import messages_in
from tests.support.user import SAMPLES

EXPECTED = json.loads((SAMPLES / "awkward" / "expected.json").read_bytes())


def inspected(user, *arguments, **options):
    return messages_in(user.run("inspect", *arguments, **options).stdout)


def sample(scenario):
    return min((SAMPLES / "transcripts" / scenario).glob("*.jsonl"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_damaged_transcript_gives_what_was_said(user, name):
    assert inspected(user, SAMPLES / "awkward" / f"{name}.jsonl") == EXPECTED[name]


@pytest.mark.parametrize(
    "path", sorted(SAMPLES.glob("transcripts/*/*.jsonl")), ids=lambda p: p.stem[:8]
)
def test_a_real_transcript_gives_well_formed_xml(user, path):
    document = ElementTree.fromstring(user.run("inspect-transcript", "--no-redact", path).stdout)
    assert document.findtext("session_id") == path.stem
    assert document.findtext("project") == "shop"


def test_only_what_a_person_typed_is_the_users(user):
    messages = inspected(user, sample("interactive"))
    prompts = [text for role, text in messages if role == "user"]

    assert prompts[:8] == [
        *("Hello there", "Run the slow tests", "also use tabs please", "Think for a while"),
        *("Start the server", "!ls src", "/review-file cart.py"),
        "[Image #1] what is this picture\n[image]",
    ]
    assert ["system", "[Request interrupted by user]"] in messages
    assert ["system", "[Command Output]\ntax.py"] in messages
    assert "PreCompact" not in str(messages)


def test_a_finished_task_and_an_api_error_are_system_events(user):
    assert ["system", '[Task Notice]: Agent "Find tax" finished\nTwo files.'] in inspected(
        user, sample("subagents")
    )
    assert inspected(user, sample("error-429"))[-1][0] == "system"


def test_what_hooks_injected_is_left_out(user):
    transcript = sample("out-ctx")
    records = map(json.loads, transcript.read_bytes().splitlines())
    injected = [
        r["attachment"]["content"][0]
        for r in records
        if r.get("attachment", {}).get("type") == "hook_additional_context"
    ]
    output = user.run("inspect", transcript).stdout

    assert injected
    assert not any(text in output for text in injected)


def test_what_an_ide_adds_to_a_prompt_is_left_out(user):
    session = user.session()
    texts = ("<ide_selection>The user selected line 3</ide_selection>", "Explain this")
    session.write("user", [{"type": "text", "text": text} for text in texts])
    assert inspected(user) == [["user", "Explain this"]]


def test_each_kind_of_text_is_cut_at_its_own_length(user):
    session = user.session()
    session.write("assistant", [{"type": "thinking", "thinking": "t" * 501}])
    session.use_tool("Bash", {"command": "c" * 101}, "r" * 1501)
    session.use_tool(
        "mcp__db__run", {"sql": "é", "limit": 1}, "a" * 2000 + "z" * 2000, is_error=True
    )
    session.write("user", "p" * 20_000)
    session.write("assistant", "a" * 15_000 + "z" * 15_000)

    cut = "... [truncated]"
    assert [text for _, text in inspected(user)] == [
        f"[Thinking]: {'t' * 500}{cut}",
        f"[Tool: Bash] {'c' * 100}{cut}",
        f"[Tool Result: Bash]\n{'r' * 1500}{cut}",
        '[Tool: mcp__db__run] {"sql":"é","limit":1}',
        f"[Tool Error: mcp__db__run]\n{'a' * 750}{cut}\n{'z' * 750}",
        "p" * 20_000,
        f"{'a' * 10_000}{cut}\n{'z' * 10_000}",
    ]


def test_a_whole_record_glued_to_a_cut_one_is_kept(user):
    session = user.past_session("cut off in the middle", "kept")
    first, second = session.transcript.read_bytes().splitlines(keepends=True)
    session.transcript.write_bytes(first[:-20] + second)

    result = user.run("inspect")
    assert messages_in(result.stdout) == [["assistant", "kept"]]
    assert "1 damaged line" in result.stderr


def test_the_default_is_this_projects_newest_session(user):
    for age, text in enumerate(("newest here", "older")):
        os.utime(user.past_session(text).transcript, (1000 - age, 1000 - age))
    user.past_session("newer, but elsewhere", project=user.new_project("blog"))
    assert inspected(user) == [["user", "newest here"]]


def test_a_session_is_named_by_a_unique_prefix(user):
    for name in ("abc-1", "abc-2"):
        user.session(name).write("user", name)
    assert inspected(user, "abc-2") == [["user", "abc-2"]]
    assert "abc-1, abc-2" in user.run("inspect", "ab", status=1).stderr


def test_the_journal_stands_in_for_a_deleted_transcript(user):
    session = user.past_session("Round down", "Done")
    user.run("sync", "--all")
    session.transcript.unlink()
    assert inspected(user, session.name[:6]) == [["user", "Round down"], ["assistant", "Done"]]


def test_formats_since_and_stats(user):
    session = user.past_session("one", "two", "three")

    assert user.run("inspect", "--format", "text", "--since", "1").stdout == "[user]\nthree\n\n"
    assert [(m["index"], m["text"]) for m in user.json("inspect", "--since", "0")] == [
        (1, "two"),
        (2, "three"),
    ]
    assert inspected(user, "-", stdin=session.transcript.read_text())[1] == ["assistant", "two"]
    stats = user.json("inspect", "--stats")
    assert (stats["entries"], stats["user"], stats["assistant"]) == (3, 2, 1)
    assert not user.state.exists()


def test_pending_leaves_out_what_was_sent(user, agent):
    session = user.session()
    session.turn("sent")
    session.write("user", "not yet")
    assert inspected(user, "--pending") == [["user", "not yet"]]


def test_secrets_are_hidden_unless_asked_for(user):
    user.past_session("DB_PASSWORD=hunter2")
    assert inspected(user) == [["user", "DB_PASSWORD=[REDACTED]"]]
    assert inspected(user, "--no-redact") == [["user", "DB_PASSWORD=hunter2"]]


@pytest.mark.parametrize("data", [b"a,b\n1,2\n", '{"type": "user"}\n'.encode("utf-16")])
def test_a_file_that_is_no_transcript_is_refused_by_name(user, data):
    (user.project / "x.jsonl").write_bytes(data)
    assert "x.jsonl is not a transcript" in user.run("inspect", "x.jsonl", status=1).stderr


@pytest.mark.parametrize(("env", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_but_never_the_transcripts_escape_codes(user, env, is_coloured):
    user.past_session("\x1b]0;title\x07[bold]plain[/bold]\x1b[2J")
    ours, theirs = pty.openpty()
    user.start("inspect", stdout=theirs, env=env).communicate()
    screen = os.read(ours, 10_000).decode()

    assert "\r\n[bold]plain[/bold]\r\n" in screen
    assert ("\x1b[36m<transcript>" in screen) == is_coloured


def test_markdown_is_the_conversation_and_a_reference_opens_it_at_its_turn(user):
    session = user.past_session("First", "One", "Second")
    for _ in range(2):
        session.use_tool("Bash", {"command": "noise"}, "noise")
    session.write("assistant", "Two\n```py\nopen")
    user.run("sync", "--all")

    assert user.run("inspect", f"{session.name[:8]}:7", "--format", "markdown").stdout == (
        "## User\n\nSecond\n\n*(2 Bash)*\n\n## Assistant\n\nTwo\n```py\nopen\n```\n\n"
    )


def test_on_a_terminal_markdown_is_rendered_and_paged_and_loses_no_text(user):
    user.past_session("Use **Vec<T>**\nnot \x1b[2Jthat")
    ours, theirs = pty.openpty()
    env = {"PAGER": "sed s/^/paged:/", "NO_COLOR": "1"}
    user.start(
        "inspect", "--format", "markdown", stdin=theirs, stdout=theirs, env=env
    ).communicate()
    screen = [line.strip() for line in os.read(ours, 10_000).decode().splitlines()]
    assert screen[screen.index("paged:Use Vec<T>") + 1] == "paged:not that"
