"""Codex's sessions, from its files and hooks to everything that uses them."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.support.codex import CodexSession, add_samples, sessions_folder
from tests.support.system import run_hook

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DECISION = ("Webhook retries use exponential backoff", "Capped at a minute.")


def install(user):
    return user.run("install", "--client", "codex")


def archive_and_compress(user):
    archive = user.folder / ".codex" / "archived_sessions"
    archive.mkdir()
    for file in list(sessions_folder(user).iterdir()):
        (archive / f"{file.name}.zst").write_bytes(zstd.compress(file.read_bytes()))
        file.unlink()
    return sorted(archive.iterdir())


def test_each_turn_is_stored_once_through_fork_migration_archiving_and_compression(user):
    add_samples(user, "legacy-resumed-and-forked", "rewinds-and-question", "imported-from-claude")
    install(user)
    expected = ["Add VAT rounding", "And the cache?", "Which database?", "Try Postgres"]
    expected += ["(one)", "(two)", "(three)", "(three b)", "(two c)", "one d", "askme"]
    assert sorted(user.prompts()) == sorted(expected)

    add_samples(user, "legacy-migrated")
    assert user.json("sync", "--all")["messages"] == 0
    archive_and_compress(user)
    assert user.json("sync", "--all")["messages"] == 0
    for file in user.state.glob("journal.db*"):
        file.unlink()
    user.run("sync", "--all")
    assert sorted(user.prompts()) == sorted(expected)
    assert user.sql("SELECT client, count(*) FROM sessions") == [("codex", 3)]


def test_a_session_is_found_after_its_file_has_been_put_away(user):
    session = CodexSession(user, SUBCON_BACKGROUND="off")
    session.turn("zebra")
    archive_and_compress(user)
    user.run("sync")
    assert user.prompts() == ["zebra"]


def test_a_damaged_archive_is_reported_and_the_rest_is_imported(user):
    add_samples(user, "api-error", "plan-mode")
    damaged, _ = archive_and_compress(user)
    damaged.write_bytes(damaged.read_bytes()[:-20])
    assert f"Cannot read {damaged}" in install(user).stderr.replace("\n", " ")
    assert user.prompts() == ["Make a plan for tax"]


def test_a_file_is_known_for_codexs_by_its_id_its_content_or_through_a_pipe(user):
    add_samples(user, "plan-mode")
    (file,) = sessions_folder(user).iterdir()
    copy = user.folder / "copy.jsonl"
    copy.write_bytes(file.read_bytes())
    shown = user.run("inspect", "01a2d610").stdout
    assert "Make a plan for tax" in shown
    assert user.run("inspect", copy).stdout == shown
    assert user.run("inspect", "-", stdin=copy.read_text()).stdout == shown
    user.run("sync", copy)
    assert user.found("plan tax") == ["01a2d610-c3a8-74e2-b266-f89e2016f9de"]


def test_a_live_session_is_redacted_and_followed_through_a_rewind(user):
    session = CodexSession(user)
    session.turn("Set DB_PASSWORD=swordfish99")
    cut = session.ordinal
    session.turn("Try Postgres")
    session.rewind(cut)
    session.start("resume")
    session.turn("Try SQLite")
    assert user.prompts() == ["Set DB_PASSWORD=[REDACTED]", "(Try Postgres)", "Try SQLite"]


def test_hooks_that_codex_copied_from_claude_code_capture_and_recall(user):
    session = CodexSession(user)
    session.client = "claude-code"
    session.turn(*DECISION)
    assert user.sql("SELECT client, messages FROM sessions") == [("codex", 2)]
    assert "Capped at a minute" in user.session().prompt(DECISION[0]).context


def test_an_excluded_or_forgotten_session_stays_out_of_a_later_import(user):
    forgotten = CodexSession(user)
    forgotten.write("user", "zebra")
    user.run("forget", "--match", "zebra", "--yes")
    user.project = user.new_project("secret")
    CodexSession(user).write("user", "zebra again")
    assert (
        str(user.project) in user.run("config", "set", "exclude", "secret", cwd=user.folder).stderr
    )
    install(user)
    assert b"zebra" not in user.stored_bytes()


def test_off_turns_stay_out_through_a_rewind_and_a_forks_summary(user):
    session = CodexSession(user)
    session.turn("before")
    session.env["LETTA_MODE"] = "off"
    assert "LETTA_MODE=off" in session.start("resume").message
    cut = session.ordinal
    session.turn("zebra one")
    session.rewind(cut)
    session.turn("zebra two")
    session.env.clear()
    session.prompt("after")
    session.turn("after")
    fork = session.fork()
    fork.record("compacted", message="We spoke of a zebra")
    fork.turn("in a fork")
    assert user.prompts() == ["before", "after", "in a fork"]
    assert b"zebra" not in user.stored_bytes()


def test_an_off_turn_stays_out_even_if_its_hook_could_not_start(user):
    session = CodexSession(user, LETTA_MODE="off")
    command = user.hook_command("UserPromptSubmit", "codex").replace(sys.executable, "/gone")
    session.write("user", "zebra")
    session.record_hook("UserPromptSubmit", run_hook(session, "UserPromptSubmit", command))
    session.write("assistant", "A zebra indeed")
    session.write("user", "after")
    install(user)
    assert (user.prompts(), b"zebra" in user.stored_bytes()) == (["after"], False)


def test_a_large_memory_arrives_whole_and_never_past_the_cap_in_bytes(user, fake):
    user.run("agents", "use", fake.add_agent(notes="税" * 9000))
    session = CodexSession(user, LETTA_MODE="full")
    session.start()
    contexts = [session.prompt().context, *iter(lambda: session.tool().context, "")]
    assert max(len(context.encode()) for context in contexts) <= 10_000
    assert "".join(contexts).count("税") == 9000


@pytest.mark.parametrize("variables", [{}, {"LETTA_AGENT_ID": "theirs"}, {"SUBCON_HOME": "other"}])
def test_under_the_daemon_no_variable_chooses_where_turns_go(user, fake, variables):
    values = {"theirs": fake.add_agent(), "other": str(user.state / "other")}
    env = {name: values[value] for name, value in variables.items()}
    if env:
        user.run("agents", "use", fake.add_agent(), env={"LETTA_AGENT_ID": ""} | env)
    session = CodexSession(user, **env)
    assert "`codex --no-daemon`" in session.start().message
    session.turn("zebra")
    user.run("sync", env=env)
    assert user.found("zebra", env=env) == [session.name]
    assert "zebra" not in json.dumps(fake.requests)


def test_under_the_daemon_a_saved_agent_gets_the_turns_but_no_wider_tools(user, fake):
    user.run("agents", "use", fake.add_agent())
    CodexSession(user, LETTA_SDK_TOOLS="full").turn("zebra")
    (request,) = [text for text in map(json.dumps, fake.requests) if "zebra" in text]
    assert ('"Grep"' in request, '"Bash"' in request) == (True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a hook what runs it")
@pytest.mark.parametrize(("arguments", "is_sent"), [("exec", True), ("app-server", False)])
def test_a_codex_of_ones_own_may_choose_an_agent_by_a_variable(
    user, fake, agent, arguments, is_sent
):
    session = CodexSession(user)
    session.write("user", "zebra")
    session.write("assistant", "Done.")
    session.hook_under(arguments, "Stop")
    assert (user.prompts(), "zebra" in json.dumps(fake.requests)) == (["zebra"], is_sent)


def test_excerpts_hits_and_lists_name_the_client_and_an_export_keeps_it(user):
    session = CodexSession(user)
    session.turn(*DECISION)
    context = user.session().prompt(DECISION[0]).context
    assert ('client="codex"' in context, f"Codex: {DECISION[1]}" in context) == (True, True)
    for command in (("search", "webhook"), ("sessions",), ("recall", "webhook")):
        assert "Codex" in user.run(*command).stdout.partition("User:")[0]

    user.run("export", "history")
    user.env["SUBCON_HOME"] = str(user.state / "elsewhere")
    user.run("import", "history")
    assert [hit["client"] for hit in user.json("search", "webhook")] == ["codex"]


def test_a_reference_tells_apart_sessions_that_began_in_the_same_minute(user):
    add_samples(user, "resume-and-fork")
    install(user)
    context = user.session().prompt("Which database did we choose, SQLite or Redis?").context
    reference = re.search(r'ref="(.+?)"', context)[1]
    assert "SQLite over Redis" in user.run("recall", "--at", reference).stdout


def test_recall_serves_the_session_that_runs_it_and_not_the_one_that_started_the_daemon(user):
    outer = user.session(project=user.new_project("blog"))
    outer.turn("Webhook zebra")
    user.session().turn(*DECISION)
    inner = CodexSession(user)
    inner.prompt()
    env = {"CLAUDE_CODE_SESSION_ID": outer.name, "CODEX_SESSION_ID": inner.name}
    found = user.run("recall", "webhook", env=env).stdout
    assert (DECISION[0] in found, "zebra" in found) == (True, False)
    inner.prompt("subcon:off")
    assert "off for this session" in user.run("recall", "webhook", env=env, status=1).stderr


def test_codex_is_told_subcons_full_path_since_its_shell_resets_path(user):
    user.session().turn(*DECISION)
    session, command = CodexSession(user), f"`{Path(sys.executable).with_name('subcon')} recall "
    assert command in session.start().context
    assert command in session.prompt(DECISION[0]).context
