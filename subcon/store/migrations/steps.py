"""The store's formats, as an ordered list of steps.

`PRAGMA user_version` counts the steps that a store has had. Each runs in one transaction. A
released step is never edited: a change is a new step at the end, and `database.FORMAT` counts it.
"""

from _sqlite3 import Connection
from collections.abc import Callable

from subcon.store.migrations import format_1, format_2

STEPS: tuple[Callable[[Connection], None], ...] = (format_1.upgrade, format_2.upgrade)
