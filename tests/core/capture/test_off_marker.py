"""A marker in a prompt keeps the rest of a session out, in either client."""

import json

import pytest

from subcon.transcript.off_marker import has_marker
from tests.support.codex import CodexSession


@pytest.fixture(params=["claude-code", "codex"])
def session(request, user):
    return CodexSession(user) if request.param == "codex" else user.session()


@pytest.mark.parametrize(
    ("prompt", "is_marked"),
    [
        ("subcon:off", True),
        ("Now the salaries (Subcon:OFF).", True),
        ("first line\nsubcon:off\nmore", True),
        ("What does `subcon:off` do?", False),
        ("subcon:offline", False),
        ("subcon off", False),
    ],
)
def test_what_counts_as_the_marker(prompt, is_marked):
    assert has_marker(prompt) == is_marked


def test_the_marker_holds_from_its_prompt_on_and_the_user_sees_it(user, fake, session):
    user.run("agents", "use", fake.add_agent())
    session.prompt("giraffe")
    session.turn("giraffe")
    marked = session.prompt("subcon:off zebra")
    assert ("off the record" in marked.message, marked.context) == (True, "")
    session.turn("subcon:off zebra")
    session.end()

    for later, source in ((session, "resume"), (session.fork(), "fork")):
        later.start(source)
        later.prompt("more zebra")
        later.turn("more zebra")
    assert "off the record" in session.prompt("still zebra").message
    user.run("sync", "--all", "--send")
    assert user.found("giraffe") == [session.name]
    assert b"zebra" not in user.stored_bytes()
    assert "zebra" not in json.dumps(fake.requests) + user.run("inspect", session.name).stdout


def test_the_marker_holds_in_an_import_when_no_hook_saw_it(user, session):
    for prompt in ("giraffe", "zebra subcon:off", "more zebra"):
        session.write("user", prompt)
        session.write("assistant", f"Done: {prompt}")
    user.run("install", "--client", session.client)
    assert user.found("giraffe") == [session.name]
    assert b"zebra" not in user.stored_bytes()


def test_the_marker_outlasts_the_off_mode_that_it_was_typed_in(user):
    session = user.session(LETTA_MODE="off")
    session.start()
    session.prompt("subcon:off")
    session.env.clear()
    assert "off the record" in session.prompt("zebra").message
    session.turn("zebra")
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes()
