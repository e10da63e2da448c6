"""A store opens, whole, in a later version."""

import sqlite3

import pytest

from subcon.store import database


@pytest.fixture
def journal(user):
    user.session().turn("zebra")
    return user.state / "journal.db"


def test_later_steps_are_applied_once_and_in_order(user, journal, monkeypatch):
    later = (
        "CREATE TABLE copy AS SELECT text FROM messages",
        "DELETE FROM copy WHERE text = 'Done.'",
    )
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, *later))
    with database.existing_store(journal) as store:
        assert store is None  # a hook leaves migrating to the worker

    for _ in range(2):
        with database.open_store(journal) as store:
            assert store.execute("SELECT * FROM copy").fetchall() == [("zebra",)]
            assert store.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_step_that_fails_leaves_the_store_as_it_was(user, journal, monkeypatch):
    failing = "DELETE FROM messages; SELECT * FROM no_such_table"
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, failing))
    with pytest.raises(sqlite3.OperationalError), database.open_store(journal):
        pass
    assert user.json("search", "zebra")[0]["excerpt"].startswith("zebra")
