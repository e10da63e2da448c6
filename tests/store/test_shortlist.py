"""A history that is too long to read in full."""

import pytest

from subcon.store.occurrences import Wanted
from subcon.store.shortlist import Effort, Scope, shortlist
from tests.store.support import say

SMALL = Effort(index_rows=40, passages=3)


def listed(store, words, scope):
    found = shortlist(store, "said", [Wanted([word], 1) for word in words], scope, SMALL)
    return [(lead.place[0], lead.held) for lead in found.leads]


@pytest.fixture
def oldest(store):
    first = say(store, "oldest", ["The webhook signs with the old key"])
    for number in range(60):
        say(store, f"newer-{number}", ["A webhook arrived" if number % 3 else "It signs a webhook"])
    return first


def test_a_common_word_counts_in_an_old_session_beside_a_rarer_one(store, oldest):
    assert listed(store, ["webhook", "key"], Scope(oldest.project))[0] == (oldest.id, 0b11)


def test_the_rarer_word_is_read_in_full_though_it_needs_more_than_its_share(store, oldest):
    wanted = [Wanted([word], 1) for word in ("webhook", "arrived", "signs")]
    found = shortlist(store, "said", wanted, Scope(oldest.project), SMALL)
    assert [word.is_complete for word in found.words] == [False, False, True]


def test_a_filter_reaches_an_old_session_by_a_common_word(store, oldest):
    assert listed(store, ["webhook"], Scope(oldest.project, {oldest.id})) == [(oldest.id, 0b1)]


def test_a_word_that_fills_the_newest_session_is_still_rare(store, oldest):
    say(store, "newest", ["Which key?", "none"] * 8)
    wanted = [Wanted([word], 1) for word in ("key", "old")]
    key, _ = shortlist(store, "said", wanted, Scope(oldest.project), SMALL).words
    assert (key.is_complete, len(key.rows)) == (True, 9)
