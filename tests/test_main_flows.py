"""What a user does first and most. tests/rig/run-wine also runs these with Windows Python."""

import json
import subprocess
import threading

from subcon.files import read_json_object, write_json
from tests.support.user import Output

DECISION = "Round the invoice tax per line, half-even, because the ledger does"
QUESTION = "How should the invoice tax on a refund be rounded for the ledger?"


def installed_hook(session, event, file, **fields):
    """Run it as the client would, from what `install` wrote."""
    (hook,) = json.loads(file.read_bytes())["hooks"][event][0]["hooks"]
    done = subprocess.run(
        [hook["command"], *hook["args"]] if "args" in hook else hook["command"],
        shell="args" not in hook,
        input=session.payload(event, **fields).encode(),
        env=session.user.env,
        cwd=session.project,
        capture_output=True,
        check=True,
    )
    session.user.settle()
    return Output(done.stdout)


def test_a_decision_comes_back_through_the_installed_hooks(user):
    user.project = user.new_project("Zoë's shop (new)")
    user.run("install")
    file, first = user.claude / "settings.json", user.session()
    first.write("user", f"{DECISION}. DB_PASSWORD=hunter2x")
    first.write("assistant", "Done.")
    installed_hook(first, "Stop", file, last_assistant_message="Done.")

    second = user.session()
    assert "invoice tax" in installed_hook(second, "SessionStart", file).context
    assert DECISION in installed_hook(second, "UserPromptSubmit", file, prompt=QUESTION).context
    assert installed_hook(second, "PreToolUse", file, tool_name="Bash").raw == b""
    assert (user.status()["problems"], b"hunter2x" in user.stored_bytes()) == ([], False)
    user.run("uninstall")
    assert json.loads(file.read_bytes()) == {}


def test_the_hook_that_is_installed_for_codex_runs(user):
    user.past_session(DECISION, "Done.")
    user.run("sync", "--all")
    user.run("install", "--client", "codex")
    file = user.folder / ".codex" / "hooks.json"
    told = installed_hook(user.session(), "UserPromptSubmit", file, prompt=QUESTION)
    assert DECISION in told.context


def test_a_history_is_imported_searched_carried_and_forgotten(user):
    kept, doomed = user.past_session("Grüße: giraffe"), user.past_session("zebra")
    for _ in range(20):  # enough to be read by several processes
        user.past_session("filler").write("progress", "x" * 10**6)
    user.run("sync", "--all")
    assert "Grüße" in user.run("search", "giraffe").stdout
    assert "zebra" in user.run("inspect", doomed.name).stdout

    user.run("export", user.folder / "backup.jsonl")
    user.run("forget", doomed.name, "--yes")
    user.run("import", user.folder / "backup.jsonl")
    assert (user.found("giraffe"), b"zebra" in user.stored_bytes()) == ([kept.name], False)


def test_a_turn_reaches_an_agent_once_and_a_turn_that_was_off_does_not(user, peer, agent):
    user.session(LETTA_MODE="off").turn("zebra")
    session = user.session()
    session.turn("giraffe")
    session.end()
    assert (peer.prompts(agent), b"zebra" in user.stored_bytes()) == (["giraffe"], False)


def test_a_damaged_store_is_repaired(user):
    session = user.past_session("giraffe")
    user.run("sync", "--all")
    user.zero_page_of("said_data")
    assert user.found("giraffe") == [session.name]


def test_a_file_is_replaced_while_another_reads_it(tmp_path):
    file, done, seen = tmp_path / "state.json", threading.Event(), []
    write_json(file, {"number": 0})

    def read():
        while not done.wait(0.001):
            seen.append(read_json_object(file)["number"])

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for number in range(300):
            write_json(file, {"number": number})
        assert reader.is_alive()
    finally:
        done.set()
        reader.join()
    assert (seen, read_json_object(file)) == (sorted(seen), {"number": 299})


def test_the_demo_opens_with_a_decision_that_comes_back(user):
    opening = "\n".join(user.run("demo").stdout.splitlines()[:16])
    assert "subcon: recalled:" in opening
    assert opening.count("per line, half-even") == 2  # when it was made, and when it is recalled
    assert not user.state.exists()
