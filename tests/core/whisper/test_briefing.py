import shutil

import pytest

from subcon.markup import keep_newest
from tests.support.user import elements_in


def test_the_briefing_says_where_the_last_sessions_left_off(user):
    user.past_session("Older work", "Shipped.", date="2026-01-01")
    last = user.past_session("Add a CSV export")
    last.use_tool("Write", {"file_path": str(user.project / "export.py")})
    last.use_tool("Edit", {"file_path": str(user.project / "refused.py")}, is_error=True)
    todos = [
        {"content": "Write it", "status": "completed"},
        {"content": "Quote commas", "status": "pending"},
    ]
    last.use_tool("TodoWrite", {"todos": todos})
    last.write("user", "[Request interrupted by user]")
    user.run("sync", "--all")
    session = user.session()

    for source in ("startup", "compact"):
        briefing = elements_in(session.start(source).context)[0]
        assert [recap.text.strip().split("\n") for recap in briefing] == [
            [
                "About: Add a CSV export",
                "Changed: export.py",
                "Still to do: Quote commas",
                "Ended: [Request interrupted by user]",
            ],
            ["About: Older work", "Ended: Shipped."],
        ]
        assert "subcon recall" in briefing[-1].tail


def test_the_briefing_stays_within_its_size_and_is_silent_without_history(user, fake):
    assert user.session(LETTA_BASE_URL="").start().raw == ""
    user.env["LETTA_AGENT_ID"] = fake.add_agent(guidance="<&> " * 3000)
    for _ in range(4):
        user.past_session(*["<&> " * 500] * 4)
    user.run("sync", "--all")
    user.session().start()

    context = user.session().start().context
    assert "Guidance" in context
    assert "<session" in context
    assert len(context[context.index("<subcon_briefing>") :]) <= 2000


def test_the_briefing_leaves_out_commands_and_thanks_and_names_a_command_that_can_be_run(user):
    user.past_session("[Image #1] Fix the margin", "Fixed.", "Thanks!", "Glad to.", "/exit")
    user.past_session("/model")
    user.run("sync", "--all")
    context = user.session(PATH="/usr/bin:/bin").start().context

    (recap,) = elements_in(context)[0]
    assert recap.text == "\nAbout: Fix the margin\nEnded: Glad to.\n"
    assert shutil.which(recap.tail.split("`")[1].split()[0], path="/usr/bin:/bin")


def recaps(user):
    user.run("sync", "--all")
    return list(elements_in(user.json("start-session")["context"])[0])


def titles(user):
    return [recap.text.split("\n")[1].removeprefix("About: ") for recap in recaps(user)]


@pytest.mark.parametrize(
    ("case", "lines"),
    [
        (
            "local-command-title",
            ["About: Move sessions from Redis to Postgres", "Ended: Half done; the cart is left."],
        ),
        ("small-talk-title", ["About: Also cap the webhook retries at five", "Ended: Capped."]),
        (
            "rename-overridden",
            ["About: VAT rework", "Last asked: Look at the tax code", "Ended: ok"],
        ),
        (
            "teammate-message",
            ["About: Form a team for the checkout", "Ended: The reviewer is idle."],
        ),
    ],
)
def test_a_session_is_told_by_what_its_user_asked(user, case, lines):
    user.add_reported(case)
    assert recaps(user)[0].text.strip().split("\n") == lines


@pytest.mark.parametrize(
    ("texts", "title"),
    [
        (
            ["Implement the following plan:\n\n# Plan: Split the cart\n\nFirst...", "Done"],
            "Split the cart",
        ),
        (["q", "What?", "ENT-242", "Looking", "Why is checkout slow?"], "Why is checkout slow?"),
        (["/review", "## Review of the cart\nFine."], "Review of the cart"),
        (["ENT-242", "Looking"], "ENT-242"),
    ],
)
def test_every_session_gets_a_real_title(user, texts, title):
    user.past_session(*texts)
    assert titles(user) == [title]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Write a commit message for this diff", {"entrypoint": "sdk-cli"}),
        ("Write a commit message for this diff", {"entrypoint": "sdk-py"}),
        ('<scheduled-task name="nightly">Check the dependencies</scheduled-task>', {}),
        ('<teammate-message teammate_id="lead">Review the cart</teammate-message>', {}),
    ],
)
def test_unattended_sessions_never_displace_a_persons(user, text, fields):
    user.past_session("Move sessions from Redis to Postgres", date="2026-01-01")
    for _ in range(4):
        session = user.session()
        session.write("user", text, **fields)
        session.write("assistant", "All done")
    assert titles(user)[0] == "Move sessions from Redis to Postgres"


def test_this_branchs_sessions_come_first_and_then_the_latest(user, git):
    git("init", "--initial-branch", "vat")
    for day, branch in enumerate(["vat", "vat", "vat", "main", "main"], 1):
        user.session().write(
            "user", f"Invoices, part {day}", date=f"2026-01-0{day}", gitBranch=branch
        )
    assert titles(user) == ["Invoices, part 3", "Invoices, part 2", "Invoices, part 5"]


def test_of_parallel_edits_only_those_that_succeeded_are_named(user):
    session = user.past_session("Rework the invoices")
    paths = {name: user.project / f"{name}.py" for name in ("failed", "done", "unanswered")}
    paths["memory"] = user.claude / "projects" / "shop" / "memory" / "MEMORY.md"
    for name, path in paths.items():
        session.write(
            "assistant",
            [{"type": "tool_use", "id": name, "name": "Edit", "input": {"file_path": str(path)}}],
        )
    for name in ("memory", "done", "failed"):
        session.write(
            "user", [{"type": "tool_result", "tool_use_id": name, "is_error": name == "failed"}]
        )
    assert "\nChanged: done.py\n" in recaps(user)[0].text


def test_what_was_rewound_is_not_where_a_session_left_off(user):
    user.add_reported("rewound-branch")
    assert "cloudinary" not in "".join(recap.text for recap in recaps(user)).lower()


@pytest.mark.parametrize(
    ("text", "earlier", "kept"),
    [
        ("a1\nb2", [], "a1\nb2"),
        ("a1\nb2\nc3", [], "b2\nc3"),
        ("n1\nb2\nc3", ["b2\nc3"], "n1\nc3"),
        ("b2\nn1\nc3\nd4", ["c3\nd4", "b2\nc3\nd4"], "b2\nn1"),
        ("a1\nlonger line", [], "long…"),
    ],
)
def test_a_block_is_cut_at_its_oldest_lines(text, earlier, kept):
    assert keep_newest(text, 5, earlier) == kept
