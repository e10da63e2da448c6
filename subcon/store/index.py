"""Writing the index. All of it is derived from the journal, and can be built again from that."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from subcon.store.cutting import cut
from subcon.store.database import Store
from subcon.store.postings import LAST_NUMBER, row_id
from subcon.store.words import indexable, is_plainly_english
from subcon.store.worth import brevity, worth
from subcon.values import PROSE, Kind

# An error is never quoted, but someone who meets it again will paste it into a prompt.
_CUT_INTO_PASSAGES: frozenset[Kind] = PROSE | {"title", "name", "error"}
_SHORTEST_REQUEST = 40  # less is a follow-up, which goes on with the request before it


class Indexed(NamedTuple):
    """What the index needs of a message."""

    number: int
    kind: Kind
    text: str
    commits: str


class _Rows:
    """The rows that a session's next messages add."""

    def __init__(
        self, project: int, session: int, passages: int = 0, request: int = -1, compacted: int = 0
    ) -> None:
        self.project, self.session = project, session
        self.count, self.request, self.compacted = passages, request, compacted
        self.passages: list[tuple[object, ...]] = []
        self.said: list[tuple[int, str]] = []
        self.done: list[tuple[int, str]] = []
        self.stop_words: dict[str, set[str]] = {}

    def add(self, message: Indexed) -> None:
        number, kind, text, commits = message
        if kind in ("prompt", "plan") and (self.request < 0 or len(text) >= _SHORTEST_REQUEST):
            self.request = number
        if kind == "compaction":
            self.compacted = self.count
        if kind in _CUT_INTO_PASSAGES or commits:
            self._add_passages(message)
        elif number <= LAST_NUMBER:
            row = row_id(self.project, self.session, number, max(0.5, brevity(text)))
            self.done.append((row, indexable(text, is_prose=False)))

    def _add_passages(self, message: Indexed) -> None:
        number, kind, text, commits = message
        is_english = is_plainly_english(text)
        for span in cut(text)[: LAST_NUMBER - self.count]:
            part = text[span.start : span.stop]
            value, words = worth(kind, span, part), indexable(part, is_prose=True)
            if commits and not span.start:
                words += f" {commits}"
            # FTS5 stems English itself.
            if kind in PROSE and not span.is_code and not (is_english and words.isascii()):
                words += f" {self._stems(part, is_english)}"
            row = row_id(self.project, self.session, self.count, value * brevity(part))
            self.said.append((row, words))
            self.passages.append((self.session, self.count, number, self.request, value, *span))
            self.count += 1

    def _stems(self, part: str, is_english: bool) -> str:
        from subcon.store import languages  # slow to load, and English has no need of it

        found = languages.languages_of(part, skip_latin=is_english)
        self.stop_words |= {language: languages.stop_list(language) for language in found}
        return " ".join(languages.marked_stems(part, found))


def add(store: Store, project: int, session: int, messages: Iterable[Indexed]) -> None:
    """Index the messages that follow those of a session that are indexed already."""
    query = "SELECT passages, request, compacted FROM indexed_sessions WHERE session = ?"
    rows = _Rows(project, session, *store.execute(query, (session,)).fetchone() or ())
    for message in messages:
        rows.add(message)
    store.executemany("INSERT INTO said (rowid, words) VALUES (?, ?)", rows.said)
    store.executemany("INSERT INTO done (rowid, words) VALUES (?, ?)", rows.done)
    store.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows.passages)
    store.execute(
        "REPLACE INTO indexed_sessions VALUES (?, ?, ?, ?, ?)",
        (session, project, rows.count, rows.request, rows.compacted),
    )
    for language, words in rows.stop_words.items():
        if not store.execute("SELECT 1 FROM stop_words WHERE language = ?", (language,)).fetchone():
            store.executemany(
                "INSERT INTO stop_words VALUES (?, ?)", [(language, w) for w in words]
            )


def move(store: Store, session: int, old_project: int, new_project: int) -> None:
    if not store.execute("SELECT 1 FROM indexed_sessions WHERE session = ?", (session,)).fetchone():
        return  # as during an upgrade, which builds the index last
    old = _Rows(old_project, session)
    for messages in _stored(store, session):
        for message in messages:
            old.add(message)
    # The index keeps no text, so it has to be told which words a row had.
    store.executemany("INSERT INTO said (said, rowid, words) VALUES ('delete', ?, ?)", old.said)
    store.executemany("INSERT INTO done (done, rowid, words) VALUES ('delete', ?, ?)", old.done)
    store.execute("DELETE FROM passages WHERE session = ?", (session,))
    store.execute("DELETE FROM indexed_sessions WHERE session = ?", (session,))
    for messages in _stored(store, session):
        add(store, new_project, session, messages)


def rebuild(store: Store) -> None:
    """Index the journal afresh. Deleting single rows would leave their words in the index."""
    store.execute("INSERT INTO said (said) VALUES ('delete-all')")
    store.execute("INSERT INTO done (done) VALUES ('delete-all')")
    for table in ("passages", "indexed_sessions", "stop_words"):
        store.execute(f"DELETE FROM {table}")
    for project, session in store.execute("SELECT project, id FROM sessions ORDER BY 1, 2"):
        for messages in _stored(store, session):
            add(store, project, session, messages)


def _stored(store: Store, session: int) -> Iterator[Sequence[Indexed]]:
    query = "SELECT number, kind, text, commits FROM messages WHERE session = ? ORDER BY number"
    rows = store.execute(query, (session,))
    while messages := rows.fetchmany(5000):
        yield [Indexed(*message) for message in messages]
