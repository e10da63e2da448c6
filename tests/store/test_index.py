"""Changing part of the index gives what building all of it would, and leaves no word behind."""

import random

import pytest

from subcon.store import erase, index, refiling
from subcon.store.database import transaction
from subcon.values import Message
from tests.store.support import say


def contents(store):
    found = [
        store.execute(f"SELECT * FROM {t}").fetchall() for t in ("passages", "indexed_sessions")
    ]
    for table in ("said", "done"):
        words = f"temp.{table}_words"
        source = f"fts5vocab (main, {table}, instance)"
        store.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {words} USING {source}")
        found.append(store.execute(f"SELECT term, doc FROM {words}").fetchall())
    return found


def assert_as_if_rebuilt(store):
    edited = contents(store)
    index.rebuild(store)
    assert edited == contents(store)


@pytest.mark.parametrize("seed", range(20))
def test_erasing_leaves_no_word_whatever_shape_the_index_has(store, tmp_path, seed):
    chance = random.Random(seed)

    def texts(start):
        lengths = [chance.choice((1, 30, 200)) for _ in range(chance.choice((1, 2, 8)))]
        return [" ".join(f"{start}{chance.getrandbits(30)}" for _ in range(n)) for n in lengths]

    for round in range(5):
        for _ in range(chance.choice((0, 1, 3, 8))):
            say(store, f"kept {chance.randrange(3)}", texts("k"))
        for _ in range(chance.choice((1, 3))):
            doomed = say(store, f"doomed {round}", texts("zebra"))
        with transaction(store):
            erase.erase_sessions(store, [doomed], ())
        erase.scrub(store)
        assert b"zebra" not in (tmp_path / "journal.db").read_bytes()
    assert_as_if_rebuilt(store)


def test_one_session_is_changed_without_building_the_rest_again(store, monkeypatch):
    one, two, three = (say(store, name, [f"{name} миграцию", "getUser"] * 2) for name in "abc")
    with monkeypatch.context() as patch, transaction(store):
        patch.delattr(index, "rebuild")
        erase.erase_sessions(store, [one], ())
        erase.rewrite(store, two.id, {0: Message("b-0", 0, 1, "reply", "giraffe")})
        refiling.refile(store, three, "/blog", "/blog")
    assert_as_if_rebuilt(store)


def test_a_session_is_erased_though_its_words_now_come_out_differently(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(index, "analyse", lambda content: ([("zebra", 1)], [], ()))
        doomed = say(store, "doomed", ["zebras"])
    say(store, "kept", ["giraffe"])
    with transaction(store):
        erase.erase_sessions(store, [doomed], ())
    assert "zebra" not in str(contents(store))
    assert_as_if_rebuilt(store)
