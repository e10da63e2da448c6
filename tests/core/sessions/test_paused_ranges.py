from contextlib import suppress

import pytest

from subcon.core.sessions.paused_ranges import PausedRange, mark_unread, save_ranges, taking_unread
from subcon.home import Home
from subcon.transcript.anchor import Anchor


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path, tmp_path)
    save_ranges(home, [PausedRange("one", "", Anchor(), 1.0)], None)
    mark_unread(home, "one")
    return home


def taken(home):
    with taking_unread(home) as ranges:
        return [paused.session for paused in ranges]


def test_a_range_is_due_until_a_worker_has_read_it_to_the_end(home):
    with suppress(KeyboardInterrupt), taking_unread(home):
        raise KeyboardInterrupt
    assert [taken(home), taken(home)] == [["one"], []]


def test_a_range_that_is_marked_while_it_is_read_is_read_again(home):
    with taking_unread(home):
        mark_unread(home, "one")
    assert taken(home) == ["one"]
