"""Correcting the memory with no agent: pins, and striking a passage."""

import re

import pytest

FACT = "Invoices round VAT per line & never on the <total>"


@pytest.mark.parametrize(
    ("fact", "prompt", "is_touched"),
    [
        (FACT, "Add a PDF of the invoice", True),
        (FACT, "why is the vat off?", True),
        (FACT, "Make the sidebar collapse", False),
        (FACT, "yes, go on with that line", False),
        ("Never run the migrations by hand", "Write a migration for coupons", True),
        ("The config file is generated", "Open the other file", False),
        ("Миграции запускает только CI", "Напиши миграцию для купонов", True),
        ("数据库迁移只能在夜间进行", "帮我写一个数据库脚本", True),
    ],
)
def test_a_pin_is_recalled_whenever_a_prompt_touches_it(user, fact, prompt, is_touched):
    user.run("remember", fact)
    session = user.session(SUBCON_BACKGROUND="off")
    assert ["<pinned>" in session.prompt(prompt).context for _ in range(2)] == [is_touched] * 2


def test_a_pin_outranks_the_history_stays_text_and_is_redacted(user):
    user.past_session("How do invoices round VAT?", "Invoices round VAT once, on the total.")
    user.run("sync", "--all")
    user.run("remember", FACT, "DB_PASSWORD=hunter2")
    context = user.session().prompt("How do invoices round VAT?").context

    assert context.index("never on the &lt;total&gt; DB_PASSWORD=[REDACTED]") < context.index(
        "<excerpt"
    )
    assert FACT in user.run("recall", "VAT").stdout.splitlines()[1]
    assert b"hunter2" not in user.stored_bytes()


def test_a_pin_holds_in_its_project_or_in_all_and_can_be_listed_and_removed(user):
    blog = user.new_project("blog")
    for _ in range(2):
        (local,) = user.json("remember", "Zebras pay late")
    user.run("remember", "--all-projects", "Giraffes pay early")
    user.session().prompt("Bill the zebras")

    assert [pin["text"] for pin in user.json("remember", "--list", cwd=blog)] == [
        "Giraffes pay early"
    ]
    assert len(user.json("remember")) == 2
    user.run("remember", "--remove", local["id"])
    assert b"zebra" not in user.stored_bytes().lower()
    user.run("remember", "--remove", local["id"], status=1)


@pytest.mark.parametrize(
    "selection", [["--match", "zebras"], ["--project", "."]], ids=lambda s: s[0]
)
def test_forget_reaches_pins(user, selection):
    user.run("remember", "Zebras pay late")
    user.run("remember", "--all-projects", "Giraffes pay early")
    user.run("forget", *selection, "--yes")
    assert [pin["text"] for pin in user.json("remember")] == ["Giraffes pay early"]


@pytest.mark.parametrize("text", [" ", "word " * 101])
def test_an_empty_or_overlong_pin_is_refused(user, text):
    assert "500 characters" in user.run("remember", text, status=1).stderr


def test_a_struck_passage_is_gone_for_good_and_its_session_stays(user):
    paragraphs = [
        f"{animal} invoices are rounded in their own way. {'And so on, at length. ' * 15}"
        for animal in ("Giraffe", "Zebra", "Okapi")
    ]
    session = user.past_session("Explain the invoices", "\n\n".join(paragraphs))
    user.run("sync", "--all")
    assert "Zebra" in user.session().prompt("How are zebra invoices rounded?").context
    (reference,) = re.findall(r"\[(\S+)\] Claude: .*Zebra", user.run("recall", "zebra").stdout)

    assert "Zebra invoices" in user.run("forget", reference, stdin="n\n", status=1).stderr
    assert user.run("forget", reference, "--yes").stdout == "Forgot 1 passage.\n"
    assert user.found("giraffe") == user.found("okapi") == [session.name]
    assert b"zebra" not in user.stored_bytes().lower()

    session.fork().turn("More on invoices")
    (user.state / "journal.db").unlink()
    user.run("sync", "--all")
    assert b"zebra" not in user.stored_bytes().lower()
    assert "Zebra" not in user.run("inspect", session.name).stdout


def test_striking_a_first_prompt_takes_the_title_too_and_a_stale_reference_strikes_nothing(user):
    session = user.past_session("Plan the zebra merger", "Done", "Now the giraffe invoices")
    user.run("sync", "--all")
    for stale in (":0.3", ":9"):
        user.run("forget", session.name + stale, "--yes", status=1)
    user.run("forget", f"{session.name}:0", "--match", "x", "--yes", status=1)
    user.run("forget", f"{session.name}:0", "--yes")
    assert user.json("sessions")[0]["title"] == "Now the giraffe invoices"


def test_a_stored_summary_does_not_keep_what_was_struck(user):
    session = user.past_session("Plan the invoices", "They go to the zebra ledger")
    session.write("user", "So far: invoices go to the zebra ledger", isCompactSummary=True)
    user.run("sync", "--all")
    user.run("forget", f"{session.name}:1", "--yes")
    assert (user.found("invoices"), b"zebra" in user.stored_bytes()) == ([session.name], False)
