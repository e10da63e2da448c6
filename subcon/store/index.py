"""Writing the index. All of it is derived from the journal, and can be built again from that."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from subcon.store.analysis import Analysis, Content, analyse
from subcon.store.database import Store, transaction
from subcon.store.postings import LAST_NUMBER, PRIOR_BITS, Table, row_id

_SHORTEST_REQUEST = 40  # less is a follow-up, which goes on with the request before it
_ROWS_AT_ONCE = 20_000
_EMPTY_LEVEL = b"\0\0"


@dataclass(slots=True)
class _Progress:
    """A row of `indexed_sessions`."""

    session: int
    project: int
    messages: int = 0
    passages: int = 0
    request: int = -1
    compacted: int = 0
    checksum: int = 0


class _Rows:
    """Rows to write. FTS5 starts a segment after nearly any other statement, so they go in bulk."""

    def __init__(self, analyses: Mapping[Content, Analysis]) -> None:
        self._analyses = analyses
        self.words: dict[Table, list[tuple[int, str]]] = {"said": [], "done": []}
        self.passages: list[tuple[object, ...]] = []
        self.languages: set[str] = set()
        self.sessions: dict[int, _Progress] = {}

    def __len__(self) -> int:
        return len(self.words["said"]) + len(self.words["done"])

    def add(self, progress: _Progress, contents: Iterable[Content]) -> None:
        """The next messages of a session."""
        self.sessions[progress.session] = progress
        first = row_id(progress.project, progress.session, 0)
        for content in contents:
            rows, passages, languages = self._analyses.get(content) or analyse(content)
            number, (kind, text, _) = progress.messages, content
            progress.messages += 1
            is_task = progress.request < 0 or len(text) >= _SHORTEST_REQUEST
            if is_task and kind in ("prompt", "plan"):
                progress.request = number
            elif kind == "compaction":
                progress.compacted = progress.passages
            start = progress.passages if passages else number
            table = self.words["said" if passages else "done"]
            for place, (words, prior) in zip(range(start, LAST_NUMBER), rows, strict=False):
                table.append((first | place << PRIOR_BITS | prior, words))
                progress.checksum = zlib.crc32(words.encode(), progress.checksum ^ prior)
            for place, fields in zip(range(start, LAST_NUMBER), passages, strict=False):
                self.passages.append((progress.session, place, number, progress.request, *fields))
                progress.passages += 1
            self.languages.update(languages)


def update(
    store: Store, sessions: Iterable[int], analyses: Mapping[Content, Analysis] | None = None
) -> None:
    """Index what has been appended to sessions. `analyses` are any that are known already."""
    rows = _Rows(analyses or {})
    for progress in _progress_of(store, sessions):
        for contents in _contents(store, progress):
            rows.add(progress, contents)
            if len(rows) >= _ROWS_AT_ONCE:
                _write(store, rows)
                rows = _Rows(analyses or {})
    _write(store, rows)


@contextmanager
def editing(store: Store, sessions: Iterable[int]) -> Iterator[None]:
    """Put this around changing the texts of sessions, refiling them or deleting them."""
    indexed = [progress for progress in _progress_of(store, sessions) if progress.messages]
    is_removed = not _is_most(store, indexed) and all(_remove(store, each) for each in indexed)
    yield
    if is_removed:
        update(store, [progress.session for progress in indexed])
    else:
        rebuild(store)


def rebuild(store: Store) -> None:
    store.execute("INSERT INTO said (said) VALUES ('delete-all')")
    store.execute("INSERT INTO done (done) VALUES ('delete-all')")
    for table in ("passages", "indexed_sessions", "stop_words"):
        store.execute(f"DELETE FROM {table}")
    update(store, [session for (session,) in store.execute("SELECT id FROM sessions")])


def purge(store: Store) -> None:
    """Drop the words of removed rows. FTS5 may keep them until it merges into its last level."""
    for table in ("said", "done"):
        with transaction(store):
            store.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
            # This record counts the segments in its sixth byte, and then lists the levels.
            (levels,) = store.execute(f"SELECT block FROM {table}_data WHERE id = 10").fetchone()
            if levels[5] and levels.endswith(_EMPTY_LEVEL):
                rebuild(store)
                return


def _progress_of(store: Store, sessions: Iterable[int]) -> list[_Progress]:
    """In the order of their rows' ids."""
    rows = store.execute(
        "SELECT s.id, s.project, i.* FROM json_each(?) CROSS JOIN sessions s ON s.id = value"
        " LEFT JOIN indexed_sessions i ON i.session = s.id ORDER BY 2, 1",
        (json.dumps(list(set(sessions))),),
    )
    return [_Progress(*row[2:] if row[2] else row[:2]) for row in rows]


def _contents(store: Store, progress: _Progress, limit: int = -1) -> Iterator[list[Content]]:
    rows = store.execute(
        "SELECT kind, text, commits FROM messages WHERE session = ? AND number >= ?"
        " ORDER BY number LIMIT ?",
        (progress.session, progress.messages, limit),
    )
    while contents := rows.fetchmany(5000):
        yield contents


def _write(store: Store, rows: _Rows) -> None:
    for table, words in rows.words.items():
        store.executemany(f"INSERT INTO {table} (rowid, words) VALUES (?, ?)", words)
    store.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows.passages)
    store.executemany(
        "REPLACE INTO indexed_sessions VALUES (?, ?, ?, ?, ?, ?, ?)",
        map(astuple, rows.sessions.values()),
    )
    for language in rows.languages:
        if not store.execute("SELECT 1 FROM stop_words WHERE language = ?", (language,)).fetchone():
            from subcon.store.languages import stop_list

            store.executemany(
                "INSERT INTO stop_words VALUES (?, ?)", [(language, w) for w in stop_list(language)]
            )


def _is_most(store: Store, indexed: list[_Progress]) -> bool:
    """Would it be quicker to index all the rest again?"""
    if len(indexed) < 2:
        return False
    (total,) = store.execute("SELECT sum(messages) FROM indexed_sessions").fetchone()
    return bool(2 * sum(progress.messages for progress in indexed) > total)


def _remove(store: Store, indexed: _Progress) -> bool:
    """The index keeps no text, so it has to be told which words each row had.

    False if those now come out differently, as after an upgrade of a stemmer.
    """
    again, rows = _Progress(indexed.session, indexed.project), _Rows({})
    for contents in _contents(store, again, indexed.messages):
        rows.add(again, contents)
    if again != indexed:
        return False
    for table, words in rows.words.items():
        store.executemany(
            f"INSERT INTO {table} ({table}, rowid, words) VALUES ('delete', ?, ?)", words
        )
    for table_name in ("passages", "indexed_sessions"):
        store.execute(f"DELETE FROM {table_name} WHERE session = ?", (indexed.session,))
    return True
