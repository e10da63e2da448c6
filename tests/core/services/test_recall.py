"""`subcon recall`, which a model may run without asking."""

import re

import pytest

DECISION = ("How do we round tax?", "Per line, half-even, because the ledger does.")


@pytest.fixture
def earlier(user):
    session = user.past_session(*DECISION)
    user.past_session("How do we round tax on zebras?", project=user.new_project("blog"))
    user.run("sync", "--all")
    return session


def test_it_prints_passages_with_references_and_how_to_read_them(user, earlier):
    text = user.run("recall", "round", "tax").stdout
    assert (
        f"[{earlier.name[:8]}:0] User: {DECISION[0]}\n[{earlier.name[:8]}:1] Claude: {DECISION[1]}"
        in text
    )
    assert "subcon recall --at REF" in text
    assert "Nothing found" in user.run("recall", "giraffe").stdout


def test_it_stays_within_its_size(user):
    for number in range(30):
        user.past_session(f"Tax question {number}", f"Rule {number} on tax says this. " * 60)
    user.run("sync", "--all")
    assert 3000 < len(user.run("recall", "tax", "rule").stdout) < 6500


def test_reading_on_from_a_reference_covers_the_whole_conversation(user):
    session = user.past_session(
        *(f"Step{n} is done. {'More words here. ' * 20}" for n in range(60))
    )
    user.run("sync", "--all")
    for direction, steps in (("Read on", range(30, 60)), ("Earlier", range(31))):
        reference, read = [f"{session.name[:8]}:30"], ""
        while reference:
            read += (page := user.run("recall", "--at", reference[0]).stdout)
            reference = re.findall(rf"{direction}: subcon recall --at (\S+)", page)
            assert len(page) < 6500
        assert all(f"Step{step} " in read for step in steps)


def test_it_sees_only_the_calling_sessions_project_wherever_the_model_has_gone(user, earlier):
    caller = user.session()
    caller.start()
    there = {"env": {"CLAUDE_CODE_SESSION_ID": caller.name}, "cwd": user.folder / "blog"}
    text = user.run("recall", "round", "tax", "zebras", **there).stdout
    assert (DECISION[1] in text, "zebras" in text) == (True, False)

    (theirs,) = user.json("search", "zebras", cwd=user.folder / "blog")
    assert "No session" in user.run("recall", "--at", theirs["ref"], status=1, **there).stderr
    for option in ("--all-projects", "--project=..", "--file=x"):
        user.run("recall", option, "tax", status=2)
    user.run("recall", "--at", earlier.transcript, status=1)


@pytest.mark.parametrize("variables", [{"LETTA_MODE": "off"}, {"SUBCON_EXCLUDE": "shop"}], ids=str)
def test_a_session_that_is_off_looks_nothing_up(user, earlier, variables):
    caller = user.session(**variables)
    caller.start()
    for env, what in (({"CLAUDE_CODE_SESSION_ID": caller.name}, "session"), (variables, "project")):
        assert f"off for this {what}" in user.run("recall", "tax", env=env, status=1).stderr


def test_it_changes_nothing_and_does_not_quote_the_callers_own_question(user, earlier):
    caller = user.session()
    caller.turn("How do we round tax on refunds?")
    before = user.stored_bytes()
    assert (
        "refunds"
        not in user.run("recall", "round tax", env={"CLAUDE_CODE_SESSION_ID": caller.name}).stdout
    )
    assert user.stored_bytes() == before


def test_the_hooks_reference_opens_the_conversation(user, earlier):
    context = user.session().prompt("How do we round tax for the ledger?").context
    assert "`subcon recall WORDS`" in context
    assert DECISION[1] in user.run("recall", "--at", re.search('ref="(.*?)"', context)[1]).stdout
