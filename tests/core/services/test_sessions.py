from datetime import date, datetime, timedelta

import click
import pytest

from subcon.cli.filters import period


@pytest.fixture
def history(user, git):
    git("init")
    (user.new_project("shop/src") / "tax.py").touch()
    for name, day, branches in (
        ("old", 1, ["vat", "main"]),
        ("mid", 2, ["main"]),
        ("new", 3, ["ui"]),
    ):
        session = user.session(name)
        for branch in branches:
            session.write(
                "user", f"The {name} zebra work", date=f"2026-03-0{day}", gitBranch=branch
            )
    edits = (
        ("old", "src/tax.py", False),
        ("mid", "src/tax.py", True),
        ("mid", "src/old_tax.py", False),
    )
    for name, path, is_error in edits:
        user.session(name).use_tool(
            "Edit",
            {"file_path": str(user.project / path)},
            is_error=is_error,
            date=f"2026-03-0{1 + (name == 'mid')}",
        )
    user.past_session("zebra elsewhere", project=user.new_project("blog"), date="2026-03-04")
    user.run("sync", "--all")


def test_sessions_are_listed_newest_first_with_what_they_did(user, history):
    assert user.run("sessions", env={"TZ": "UTC"}).stdout.splitlines() == [
        "new  2026-03-03 12:00  The new zebra work",
        "     ui · 1 turn",
        "mid  2026-03-02 12:00  The mid zebra work",
        "     main · 1 turn · 1 file: src/old_tax.py",
        "old  2026-03-01 12:00  The old zebra work",
        "     main · 2 turns · 1 file: src/tax.py",
    ]
    assert len(user.json("sessions", "--all-projects")) == 4
    assert "--limit shows more" in user.run("sessions", "--limit", "2").stderr


@pytest.mark.parametrize("command", [["sessions"], ["search", "zebra"]], ids=lambda c: c[0])
def test_both_commands_take_the_same_filters(user, history, command):
    def chosen(*options, cwd=None):
        return {
            item["session_id"] for item in user.json(*command, *options, cwd=cwd, env={"TZ": "UTC"})
        }

    assert chosen("--since", "2026-03-02") == {"mid", "new"}
    assert chosen("--since", "2026-03-02", "--until", "2026-03-02") == {"mid"}
    assert chosen("--branch", "vat") == {"old"}
    assert chosen("--branch", "main", "--until", "2026-03-01") == {"old"}
    for path in ("src/tax.py", "tax.py", user.project / "src" / "tax.py"):
        assert chosen("--file", path) == {"old"}
    assert chosen("--file", "./tax.py", cwd=user.project / "src") == {"old"}
    assert chosen("--file", "%") == chosen("--branch", "' OR 1") == set()


def test_named_periods_are_whole_days():
    today = date.today()
    monday = today - timedelta(today.weekday())
    for text, days in {
        "Yesterday": (today - timedelta(1), today),
        "last  week": (monday - timedelta(7), monday),
    }.items():
        assert [datetime.fromtimestamp(moment) for moment in period(text)] == [
            datetime(d.year, d.month, d.day) for d in days
        ]


@pytest.mark.parametrize("text", ["01/02/2024", "soon", "", "9999-12-31"])
def test_an_unclear_date_is_refused(text):
    with pytest.raises(click.BadParameter):
        period(text)


def test_a_short_id_is_long_enough_to_mean_one_session(user):
    for name in ("01a2d60f-9737", "01a2d60f-e8db"):
        user.session(name).write("user", "zebra")
    user.run("sync", "--all")
    assert {item["short_id"] for item in user.json("sessions")} == {"01a2d60f-9", "01a2d60f-e"}
