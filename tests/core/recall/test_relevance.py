"""When recall speaks, points or stays silent."""

import pytest

from subcon.core.recall.common_words import is_small_talk
from tests.core.recall.support import add_filler, excerpts, told

WEBHOOKS = (
    "Payment webhooks time out behind the gateway. Find out why.",
    "The gateway closes idle sockets after ten seconds, so payment webhooks need a keepalive.",
)
STEERING = (
    "yes, go ahead",
    "commit this, push and open a draft PR",
    "好的\N{FULLWIDTH COMMA}请继续",
    "да, продолжай пожалуйста",
    "ja, mach bitte weiter",
    "sí, continúa por favor",
    "はい、続けてください",
)


@pytest.mark.parametrize("prompt", ["Thanks!", "8", "ok, run the tests again", *STEERING[2:]])
def test_steering_is_small_talk(prompt):
    assert is_small_talk(prompt)


@pytest.mark.parametrize("prompt", ["seed", "ENT-242", "8080", "no, never do that", "修复登录"])
def test_a_topic_a_number_or_a_correction_is_not_small_talk(prompt):
    assert not is_small_talk(prompt)


def test_steering_gets_nothing_in_any_language(user):
    unlisted = ("jatka vain samaan tapaan", "так, роби далі саме так", "就这样做下去吧")
    user.add_reported("non-english-filler")
    for prompt in (*STEERING, *unlisted):
        user.past_session("Make the banner wider", "It is wider.", prompt, "I added a border.")
    assert [prompt for prompt in (*STEERING, *unlisted) if told(user, prompt).raw] == []


def test_a_short_question_a_ticket_a_hash_or_an_error_is_enough(user):
    add_filler(user, 20)
    error = "FATAL: remaining connection slots are reserved for superusers"
    slow = user.past_session("Profile the hooks", "The stop hook is slow since it walks the tree.")
    ticket = user.past_session("Work on ENT-242", "Sessions now expire after a day.")
    seed = user.past_session("Tests are flaky", "The seed is fixed at 7 for every run.")
    commit, failure = user.past_session("Save the banner work"), user.past_session("Start the app")
    commit.use_tool("Bash", {"command": "git commit -m Banner"}, "[main 3fa9c21b] Banner")
    failure.use_tool("Bash", {"command": "make run"}, error, is_error=True)
    failure.write("assistant", "The pool was too large, so I lowered it to 20.")

    for prompt, session in {
        "why is the stop hook slow?": slow,
        "ENT-242": ticket,
        "what did we decide about the seed?": seed,
        "3fa9c21": commit,
        error: failure,
    }.items():
        assert session.name in told(user, prompt).context, prompt
    assert "lowered it to 20" in told(user, error).context
    assert told(user, "ENT-243").raw == ""


def test_a_question_is_answered_in_another_language_and_word_form(user):
    user.past_session("Откатить миграцию заказов", "Откатил: она блокировала таблицу.")
    user.past_session("Die Rechnungen sind falsch gerundet", "Wir runden jetzt je Zeile.")
    user.past_session("数据库迁移失败了", "原因是锁超时。")
    assert "блокировала" in told(user, "почему мы откатили миграции заказов?").context
    assert "je Zeile" in told(user, "Warum war die Rechnung falsch gerundet?").context
    assert "锁超时" in told(user, "数据库迁移为什么失败\N{FULLWIDTH QUESTION MARK}").context


def test_a_session_that_knows_as_much_is_told_only_if_it_asks_about_the_past(user):
    user.past_session(*WEBHOOKS)
    session = user.past_session("Rename the payment webhooks", "Payment webhooks pass the gateway.")
    assert told(user, "do payment webhooks reach the gateway?", session).raw == ""
    assert excerpts(told(user, "what did we do about payment webhooks?", session))


@pytest.mark.parametrize("current", ["keepalive", "retries"])
def test_the_last_sessions_of_a_feature_branch_come_first(user, git, current):
    git("init", "--initial-branch", current)
    for branch, wait in (("keepalive", "ten seconds"), ("retries", "five minutes")):
        session = user.session(branch)
        session.write("user", f"Payment webhooks wait {wait}", "2026-01-05", gitBranch=branch)
    first, *_ = excerpts(told(user, "how long do payment webhooks wait?"))
    assert first.get("session") == current


def test_a_match_with_nothing_to_quote_is_pointed_to_once(user):
    earlier = user.past_session("Save the banner work")
    earlier.use_tool("Bash", {"command": "git commit -m Banner"}, "[main 3fa9c21b] Banner")
    session = user.session()
    context = told(user, "3fa9c21", session).context

    assert f'<pointer session="{earlier.name}"' in context
    assert ">Save the banner work</pointer>" in context
    assert session.prompt("3fa9c21").raw == ""
    assert excerpts(session.prompt("what about the banner?"))


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("yes, go on", "only steers"),
        ("paint the zebra", "no earlier session of this project has its words"),
        ("move the gateway logs to kafka and clickhouse", "kafka, clickhouse"),
    ],
)
def test_the_preview_says_why_it_is_silent(user, prompt, reason):
    assert "nothing has been captured" in user.run("whisper", "--prompt", prompt).stderr
    user.past_session(*WEBHOOKS)
    user.run("sync", "--all")
    assert reason in user.run("whisper", "--prompt", prompt).stderr
    assert reason in user.json("whisper", "--prompt", prompt)["silence"]
