"""A hook is never in the user's way."""

import json
import shlex
import sqlite3
import subprocess
from contextlib import closing

import pytest

from subcon import log
from subcon.errors import StoreNotReadyError
from subcon.store.database import open_store
from tests.support.forkserver import UNPRIVILEGED_VARIABLE
from tests.support.peer import script
from tests.support.system import modules_in, run_hook
from tests.support.toy_model import write_model
from tests.support.user import SAMPLES, Output, User

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "Stop")
DECISION = ("Webhook retries use exponential backoff", "Capped at a minute.")


def imports_of(user, session, event, **fields):
    python, *arguments = shlex.split(user.hook_command(event).partition(" || ")[0])
    done = subprocess.run(
        [python, "-X", "importtime", *arguments],
        input=session.payload(event, **fields),
        env=user.env | {"SUBCON_BACKGROUND": "off"},
        capture_output=True,
        text=True,
        check=True,
    )
    imported = modules_in(done.stderr)
    assert "subcon.hooks.entry" in imported  # or a hook that never started would pass
    return imported


@pytest.mark.new_processes
def test_each_hook_imports_only_what_it_needs(user, agent):
    session = user.session()
    session.turn(DECISION[0], script({"say": ""}))
    never = {
        "click",
        "rich",
        "letta_client",
        "msgspec",
        "filelock",
        "platformdirs",
        "kingfisher_sdk",
    }
    never |= {"dataclasses", "logging", "subprocess", "socket", "site", "inspect", "difflib"}
    never |= {"subcon.clients.codex", "subcon.store.index", "subcon.store.outbox", "datetime"}

    idle = imports_of(user, session, "PreToolUse", tool_name="Bash")
    assert {name for name in idle if "subcon" in name} == {
        "subcon",
        "subcon.clients",
        "subcon.clients.glance",
        "subcon.hooks",
        "subcon.hooks.entry",
    }
    assert not idle & (never | {"json", "re", "_sqlite3", "typing", "pathlib"})
    assert not imports_of(user, session, "Stop") & (never | {"_sqlite3"})
    for event in ("SessionStart", "UserPromptSubmit"):
        imported = imports_of(user, user.session(), event, prompt=DECISION[0])
        assert "_sqlite3" in imported
        assert not imported & never


def test_the_payloads_that_claude_code_sends_are_understood(user):
    session = user.session(SUBCON_BACKGROUND="off")
    payloads = [json.loads(path.read_bytes()) for path in (SAMPLES / "hooks").glob("*.json")]
    for payload in payloads:
        assert session.hook(payload["hook_event_name"], stdin=json.dumps(payload)).raw == ""

    tracked = {bytes.fromhex(path.name).decode() for path in (user.state / "sessions").iterdir()}
    assert tracked == {p["session_id"] for p in payloads if p["hook_event_name"] != "PreToolUse"}
    assert not (user.state / "subcon.log").exists()


@pytest.mark.parametrize(
    "stdin",
    [
        "",
        '{"session_id": "a',
        "[]",
        '{"session_id": 5}',
        "[" * 100_000,
        '{"session_id": "\\ud83d"}',
    ],
    ids=range(6),
)
def test_a_bad_payload_gets_silence(user, stdin):
    assert [user.session().hook(event, stdin=stdin).raw for event in EVENTS] == [""] * 4


def test_a_stdin_that_never_closes_does_not_hold_the_hook(user):
    user.past_session(*DECISION)
    user.run("sync", "--all")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        user.hook_command("SessionStart"), shell=True, env=user.env, text=True, **pipes
    ) as hook:
        print(user.session().payload("SessionStart"), file=hook.stdin, flush=True)
        assert hook.wait(30) == 0
        assert "<subcon_briefing>" in Output(hook.stdout.read()).context


def test_a_piped_payload_makes_a_hook_call_and_an_empty_stdin_does_not(user):
    session = user.past_session(*DECISION)
    hook = user.run("sync", stdin=session.payload("Stop"))
    user.settle()
    assert (hook.stdout, hook.stderr, user.found("webhook")) == ("", "", [session.name])
    assert "Captured 0 messages" in user.run("sync").stderr
    assert user.run("whisper", "--hook", "--nonsense", stdin="{").stdout == ""


def test_a_session_id_cannot_become_a_path(user, agent):
    session = user.session()
    session.name = "../../escaped"
    session.turn("one", script({"say": "Still works"}))

    assert "Still works" in session.tool().context
    assert not list(user.folder.parent.rglob("*escaped*"))


def test_a_locked_store_delays_a_turn_and_a_whisper_without_losing_either(user, peer, agent):
    session = user.session()
    session.turn("one", script({"say": "Waited"}))
    with closing(sqlite3.connect(user.state / "journal.db")) as store:
        store.execute("BEGIN EXCLUSIVE")
        assert session.tool().raw == ""
        session.turn("two", wait=False)
    user.settle()

    assert "Waited" in session.tool().context
    assert peer.prompts(agent) == ["one", "two"]


@pytest.mark.logs_failure
def test_a_read_only_store_is_reported(user):
    user.env[UNPRIVILEGED_VARIABLE] = "1"
    session = user.session()
    session.turn("one")
    (user.state / "journal.db").chmod(0o400)
    session.turn("two")
    assert "permissions" in session.prompt().message


def test_a_home_that_cannot_be_written_is_reported_at_each_start_and_prompt(user):
    user.state.write_text("a file where the folder should be")
    start, prompt, *others = (user.session().hook(event) for event in EVENTS)
    assert "cannot be captured" in start.message
    assert "cannot be captured" in prompt.message
    assert [output.raw for output in others] == [""] * 2


def test_a_process_that_still_holds_a_former_store_cannot_condemn_the_new_one(user):
    user.session().turn("one")
    store = user.state / "journal.db"
    former = user.folder / "former.db"

    def meet_damage_after_being_replaced():
        with open_store(store):
            store.rename(former)
            user.run("sync")
            former.with_suffix(".copy").write_bytes(b"junk" * 5000)
            sqlite3.connect(former.with_suffix(".copy")).execute("SELECT * FROM sqlite_master")

    with pytest.raises(StoreNotReadyError):
        meet_damage_after_being_replaced()

    user.run("sync")
    assert not list(user.state.glob("journal.db.damaged-*"))


@pytest.mark.logs_failure
def test_a_store_from_a_newer_version_is_left_alone_and_reported_once(user):
    session = user.session()
    session.turn("one")
    user.sql("PRAGMA user_version = 999")

    assert session.prompt().message.count("newer subcon") == 1
    assert session.prompt().raw == ""
    assert user.sql("SELECT count(*) FROM messages") == [(2,)]


@pytest.mark.parametrize("damage", ["header", "pages", "deleted"])
def test_a_lost_store_is_rebuilt_without_resending_or_remembering_the_forgotten(
    user, peer, agent, damage
):
    session, forgotten = user.session(), user.past_session("zebra plans")
    session.turn(*DECISION)
    user.run("forget", forgotten.name, "--yes")
    store = user.state / "journal.db"
    data = store.read_bytes()
    store.unlink()
    if damage != "deleted":
        store.write_bytes(
            b"junk" * 5000 if damage == "header" else data[:4096] + b"\xff" * (len(data) - 4096)
        )

    session.prompt()
    assert "rebuilt" in session.prompt().message
    assert (user.found("webhook"), user.found("zebra")) == ([session.name], [])
    assert bool(list(user.state.glob("journal.db.damaged-*"))) == (damage != "deleted")
    session.turn("afterwards")
    assert peer.prompts(agent) == [DECISION[0], "afterwards"]


def test_a_broken_config_stops_capture_until_it_is_mended_and_says_so_once(user, peer, agent):
    session = user.session()
    session.start()
    (user.state / "config.json").write_text('{\n"exclude": [,')
    assert "config.json is not valid JSON at line 2" in session.prompt().message
    assert session.prompt().raw == ""
    session.turn("kept")
    assert peer.prompts(agent) == []

    (user.state / "config.json").write_text("{}")
    user.run("sync")
    assert peer.prompts(agent) == ["kept"]


@pytest.mark.parametrize("locale", ["C", "en_US.CP1252"])
def test_an_awkward_home_and_locale_change_nothing(tmp_path, rule_cache, locale):
    user = User(tmp_path / 'Zoë\'s "home" $HOME', rule_cache)
    user.env |= {"LC_ALL": locale, "PYTHONIOENCODING": "cp1252"}
    user.session().turn("Prix arrondis 😀 価格")

    assert "Prix arrondis 😀 価格" in user.session().start().context
    assert "😀 価格" in user.run("search", "prix").stdout


def test_nothing_is_imported_from_the_project(user):
    for name in ("json", "sqlite3", "msgspec", "subcon", "sitecustomize"):
        (user.project / f"{name}.py").write_text("open(__file__ + '.ran', 'w')")
    session = user.past_session(*DECISION)
    session.env["PYTHONPATH"] = str(user.project)
    run_hook(session, "Stop", user.hook_command("Stop"), cwd=user.project)
    user.settle()

    assert not list(user.project.glob("*.ran"))
    assert user.found("webhook", cwd=user.folder, env={"CLAUDE_PROJECT_DIR": str(user.project)})


def test_state_is_private_and_follows_the_launch_folder_not_the_cwd(user, agent):
    session = user.session()
    session.start(cwd=str(user.new_project("shop/src")))
    session.turn("one")

    assert user.conversation_map().exists()
    assert not (user.project / "src" / ".letta").exists()
    modes = {path.stat().st_mode & 0o777 for path in (user.state, *user.state.rglob("*"))}
    assert modes == {0o600, 0o700}


def test_the_log_is_bounded_and_quotes_no_unexpected_error(tmp_path):
    log.start_log(tmp_path / "subcon.log")
    for _ in range(2000):
        log.log_failure("x" * 1000, ValueError("words from a transcript"))

    logged = [file.read_text() for file in tmp_path.iterdir()]
    assert sum(map(len, logged)) <= 2 * log.MAX_BYTES
    assert "unexpected ValueError" in logged[0]
    assert "words from" not in logged[0]


@pytest.mark.new_processes
def test_only_a_prompt_with_a_topic_loads_the_model(user):
    user.run("config", "set", "meaning", write_model(user.folder / "toy", "tax"))
    user.env["SUBCON_BACKGROUND"] = "off"
    user.past_session(*DECISION)
    user.run("sync", "--all")
    for prompt, is_loaded in (("yes, go on", False), (DECISION[0], True)):
        imported = imports_of(user, user.session(), "UserPromptSubmit", prompt=prompt)
        assert ("onnxruntime" in imported) == is_loaded
