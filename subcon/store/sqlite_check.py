"""What the store needs of the SQLite that this Python has."""

import _sqlite3 as sqlite3
from contextlib import closing

from subcon.errors import SubconError

_OLDEST = (3, 33, 0)  # that the tests have passed with


def require_capable_sqlite() -> None:
    wanted = f"subcon needs SQLite {_OLDEST[0]}.{_OLDEST[1]} or later, with FTS5 and JSON"
    remedy = "Install subcon with another Python, such as one of uv's or conda's."
    if tuple(map(int, sqlite3.sqlite_version.split("."))) < _OLDEST:
        raise SubconError(f"{wanted}, and this Python has {sqlite3.sqlite_version}. {remedy}")
    try:
        with closing(sqlite3.connect(":memory:")) as scratch:
            scratch.executescript("CREATE VIRTUAL TABLE t USING fts5 (words); SELECT json('1')")
    except sqlite3.OperationalError as error:
        raise SubconError(f"{wanted}, and this Python's says: {error}. {remedy}") from error
