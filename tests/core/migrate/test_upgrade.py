import signal

import pytest

from tests.support.fake_letta import Fault, new_id
from tests.support.system import snapshot


def lost(count):
    return {f"session-{number}": new_id("conv") for number in range(count)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_map_is_backed_up_and_upgraded_and_a_second_run_changes_nothing(
    user, fake, agent, encoding
):
    kept, current = fake.add_conversation(agent), {"conversationId": "conv-x", "agentId": "agent-x"}
    path = user.write_map(
        {"kept": kept, "current": current} | lost(1), encoding=encoding, newline="\r\n"
    )
    original = path.read_bytes()

    assert user.run("migrate").stdout.splitlines() == [
        "project\tlegacy\tkept\trecreated\tcurrent\tfailed",
        ".\t2\t1\t1\t1\t0",
    ]
    assert user.read_map()["current"] == current
    assert [backup.read_bytes() for backup in path.parent.glob("*.backup-*")] == [original]
    files, requests = snapshot(user.project), len(fake.requests)
    assert user.json("migrate")["current"] == 3
    assert (snapshot(user.project), len(fake.requests)) == (files, requests)


def test_owned_entries_cost_a_request_a_page(user, fake, agent):
    for number in range(10):
        owned = {f"s{n}": fake.add_conversation(agent) for n in range(100)}
        user.write_map(owned, user.project / f"p{number}")
    assert user.json("migrate")["kept"] == 1000
    assert len(fake.requests) <= 10


def test_folders_are_searched_except_for_other_peoples_code(user):
    for folder in ("a/b", "node_modules/x", ".git/x", "env311/x"):
        user.write_map(lost(1), user.project / folder)
    (user.project / "env311" / "pyvenv.cfg").touch()
    blog = user.new_project("blog")
    user.write_map(lost(2), blog)
    user.past_session("hi", project=blog)
    before = snapshot(user.folder)

    assert user.json("migrate", "--dry-run")["legacy"] == 1
    assert user.json("migrate", "--dry-run", "--all")["legacy"] == 2
    assert user.json("migrate", "--dry-run", env={"LETTA_HOME": str(blog)})["legacy"] == 2
    assert user.json("migrate", "--dry-run", user.conversation_map(blog), ".")["legacy"] == 3
    assert snapshot(user.folder) == before


def test_a_dry_run_with_a_server_foretells_and_creates_nothing(user, fake):
    user.write_map(lost(2) | {"kept": fake.add_conversation(fake.add_agent())})
    before = snapshot(user.folder)
    report = user.json("migrate", "--dry-run")

    assert (report["kept"], report["recreated"]) == (1, 2)
    assert (snapshot(user.folder), len(fake.agents), len(fake.conversations)) == (before, 1, 1)


def test_recreate_asks_first_and_gives_the_named_agent_new_conversations(user, fake, agent):
    other = fake.add_agent("Other")
    user.write_map({"a": fake.add_conversation(agent)})
    user.run("migrate", "--recreate", status=1)
    user.run("migrate", "--recreate", "--agent", "Other", "--yes")
    assert user.read_map()["a"]["agentId"] == other


def test_a_damaged_map_is_named_and_left_and_the_others_go_on(user, agent):
    damaged = user.write_map({}, user.project / "a")
    damaged.write_text('{\n"a": "conv-1",\n"b": }')
    sound = user.write_map(lost(1), user.project / "b")

    assert f"{damaged} is not valid JSON at line 3" in user.run("migrate", status=1).stderr
    assert list(damaged.parent.iterdir()) == [damaged]
    assert "agentId" in sound.read_text()


def test_another_json_file_is_not_taken_for_a_map(user, fake, agent):
    file = user.project / "package.json"
    file.write_text('{"name": "shop"}')
    assert "not a conversation map" in user.run("migrate", file, status=1).stderr
    assert (snapshot(user.project), fake.requests) == ({file: b'{"name": "shop"}'}, [])


def test_a_rate_limit_is_waited_out(user, fake, agent):
    user.write_map(lost(8))
    fake.fail("create_conversation", 429, retry_after=1, times=3)
    assert user.json("migrate")["recreated"] == len(fake.conversations) == 8


@pytest.mark.parametrize("interruption", ["outage", signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_cut_short_resumes_without_creating_twice(user, fake, agent, interruption):
    user.write_map(lost(30))
    fault = Fault(502, after=True)
    if interruption != "outage":
        fault = Fault(action=lambda: first.send_signal(interruption), after=True)
    fake.faults["create_conversation"].extend([None] * 5 + [fault])
    # A suite that runs as a shell's background job ignores SIGINT, and so would its children.
    first = user.start("migrate", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert "Traceback" not in first.communicate()[1]
    assert first.returncode != 0

    user.run("migrate")
    assert {e["conversationId"] for e in user.read_map().values()} == set(fake.conversations)
    assert len(fake.conversations) == 30


def test_what_a_hook_writes_meanwhile_is_kept(user, fake, agent):
    user.write_map(lost(1))
    fake.fail("list_conversations", action=lambda: user.session("live").start())
    user.run("migrate")
    assert [entry["agentId"] for entry in user.read_map().values()] == [agent, agent]


def test_the_old_section_in_claude_md_goes_only_on_request_and_no_other_byte_does(user, agent):
    before, after = b"\xef\xbb\xbf# Mine \xff\r\n<letta> is a tag\r\n\r\n", b"\r\nAlso mine"
    original = before + b"<letta>\r\nold memory\r\n</letta>\r\n" + after
    file = user.new_project("shop/.claude") / "CLAUDE.md"
    file.write_bytes(original)
    user.session().start()
    assert str(file) in user.run("migrate").stderr
    user.run("migrate", "--yes", "--dry-run")
    assert file.read_bytes() == original

    user.run("migrate", "--yes")
    assert file.read_bytes() == before + after
