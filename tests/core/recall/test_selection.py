"""What is quoted, once recall has decided to speak."""

import pytest

from tests.core.recall.support import excerpts, told


@pytest.mark.parametrize(
    ("case", "prompt", "quoted", "left_out"),
    [
        ("ask-user-answer", "which broker did we pick for order events?", "use NATS JetStream", ""),
        ("rejection-feedback", "can I drop the stale coupons table?", "never drop", "I will drop"),
        ("approved-plan", "how long do refund idempotency keys last?", "72 hours", ""),
        ("subagent-report", "what caused the pgbouncer deadlock?", "Subagent: ", ""),
        ("channel-message", "what about the loyalty points?", "User: ", ""),
        ("fork-new-uuids", "how do we round VAT on invoice lines?", "half-even", ""),
        ("rewound-branch", "where are thumbnails stored?", "S3", "Cloudinary"),
    ],
)
def test_reported_cases_give_one_excerpt(user, case, prompt, quoted, left_out):
    user.add_reported(case)
    (excerpt,) = excerpts(told(user, prompt))
    assert quoted.lower() in excerpt.text.lower()
    assert not left_out or left_out not in excerpt.text


def test_the_users_words_in_a_dialog_are_quoted_as_the_users(user):
    user.add_reported("ask-user-answer")
    (excerpt,) = excerpts(told(user, "which broker did we pick for order events?"))
    (line,) = [line for line in excerpt.text.splitlines() if "NATS" in line]
    assert line.startswith("User: ")


def test_a_repeated_rule_is_said_once_after_its_reversal(user):
    user.add_reported("repeats-hide-reversal")
    reversal, rule = excerpts(told(user, "do workspace installs use pnpm with a frozen lockfile?"))
    assert "leaving pnpm" in reversal.text
    assert f"Newer than {rule.get('session')[:8]}" in reversal.text
    assert rule.text.count("Reminder") == 1


@pytest.mark.parametrize(
    "change",
    [
        "Deploy staging without helm from now on",
        "We have switched staging from helm to kustomize.",
        "Stop using helm for staging, plain manifests are easier for the new people to read.",
        "Staging: kein helm mehr, deploy mit kustomize",
    ],
)
def test_many_repeats_neither_silence_a_rule_nor_hide_its_reversal(user, change):
    for _ in range(60):
        user.past_session("Deploy staging with helm charts", "Will do.", date="2026-01-05")
    prompt = "how do we deploy staging with helm charts?"
    assert len(excerpts(told(user, prompt))) == 1

    reversal = user.past_session(change, date="2026-02-01")
    assert excerpts(told(user, prompt))[0].get("session") == reversal.name


def test_a_later_session_about_something_else_is_not_called_newer(user):
    user.past_session("Retry payment webhooks with exponential backoff", date="2026-01-05")
    user.past_session("Log payment webhooks to a file", date="2026-02-01")
    context = told(user, "do payment webhooks retry with exponential backoff?").context
    assert "backoff" in context
    assert "Newer" not in context


def test_a_guess_comes_with_what_refuted_it(user):
    user.past_session(
        "Why is the nightly export slow?",
        "The nightly export is slow because of the missing index on orders.",
        "Still the same with the index.",
        "Then it is the gzip level. At level 1 it takes four seconds.",
        "Now rename the footer",
        "Renamed the footer.",
    )
    (excerpt,) = excerpts(told(user, "why was the nightly export slow?"))
    assert excerpt.text.endswith("At level 1 it takes four seconds.\n")


def test_passages_are_whole_and_narration_and_long_code_are_left_out(user):
    reason = "Thumbnails are cached for a week, because the resizer is billed by the call."
    code = "```python\n" + "cache_thumbnails(week)\n" * 20 + "```"
    session = user.past_session("Speed up the gallery", "Let me see how thumbnails are cached:")
    session.write("assistant", f"{'Other matters come first. ' * 40}\n\n## Why\n{reason}\n{code}")
    (excerpt,) = excerpts(told(user, "why are thumbnails cached for a week?"))
    assert excerpt.text == f"\nAbout: Speed up the gallery\nClaude: Why: {reason}\n"


def test_a_passage_is_found_by_the_request_above_it(user):
    steps = [f"Step {number} is finished and I am moving on." for number in range(10)]
    session = user.past_session("Tidy up the repository", "Tidied.")
    findings = {"invoices importer": "skipped silently", "contacts exporter": "merged by hand"}
    for task, finding in findings.items():
        session.write("user", f"Find out how the {task} should handle its input")
        for text in (*steps, f"Duplicates are {finding}.", *steps):
            session.write("assistant", text)

    for task, finding in findings.items():
        context = told(user, f"what about duplicates in the {task}?").context
        assert [each for each in findings.values() if each in context] == [finding]
