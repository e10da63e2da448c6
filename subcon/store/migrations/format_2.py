"""From format 1 to format 2.

This changes the tables. It leaves every session marked for `core.capture.reread`, which restates
the messages and builds the index.
"""

import json
from _sqlite3 import Connection

from subcon.agent_ref import from_format_1
from subcon.store.migrations.script import run_script

_TABLES = """
CREATE TABLE new_agents (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    server TEXT NOT NULL,
    agent TEXT NOT NULL,
    account TEXT NOT NULL,                  -- a fingerprint of its key
    name TEXT NOT NULL DEFAULT '',
    refreshed REAL NOT NULL DEFAULT 0,      -- when its blocks were last copied
    delivered REAL NOT NULL DEFAULT 0,
    key_refused INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, server, agent, account)
);

DROP TABLE setbacks;
CREATE TABLE failures (
    agent INTEGER NOT NULL REFERENCES agents,
    session INTEGER REFERENCES sessions ON DELETE CASCADE,  -- null for the agent as a whole
    tries INTEGER NOT NULL,
    time REAL NOT NULL,
    retry_after REAL NOT NULL,
    problem TEXT NOT NULL,
    lasting INTEGER NOT NULL
);
CREATE UNIQUE INDEX failures_by_session ON failures (agent, coalesce(session, 0));

ALTER TABLE attachments RENAME TO bindings;
DELETE FROM inbox WHERE kind = 'notice';

-- How far each paused range has been turned into tombstones. They are all read again, since more
-- kinds of entry are captured now.
DROP TABLE off_progress;
CREATE TABLE pause_progress (
    pause TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,
    cursor BLOB NOT NULL
);

CREATE TABLE new_sessions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,              -- the client's session id
    project INTEGER NOT NULL REFERENCES projects,
    folder TEXT NOT NULL,                   -- where the client was started
    title TEXT NOT NULL DEFAULT '',
    started REAL NOT NULL DEFAULT 0,
    updated REAL NOT NULL DEFAULT 0,
    parent INTEGER REFERENCES sessions ON DELETE SET NULL,  -- holds entries that this one repeats
    has_hidden INTEGER NOT NULL DEFAULT 0,  -- turns that were off, forgotten or private
    messages INTEGER NOT NULL DEFAULT 0,
    client TEXT NOT NULL DEFAULT 'claude-code',
    branch TEXT NOT NULL DEFAULT '',
    attended INTEGER NOT NULL DEFAULT 0,
    title_rank INTEGER NOT NULL DEFAULT 0,
    reread TEXT                             -- why its transcript has to be read again
);
INSERT INTO new_sessions
    (id, name, project, folder, started, updated, parent, has_hidden, messages, attended, reread)
SELECT id, name, project, folder, started, updated, parent, tainted, messages, 1, 'format 1'
FROM sessions;
DROP TABLE sessions;
ALTER TABLE new_sessions RENAME TO sessions;
CREATE INDEX sessions_by_time ON sessions (project, updated);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent NOT NULL;

ALTER TABLE transcripts ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;

CREATE TABLE new_messages (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,                -- its place in the session
    entry TEXT NOT NULL,
    position INTEGER NOT NULL,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    tool TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0,
    undone INTEGER NOT NULL DEFAULT 0,
    call TEXT NOT NULL DEFAULT '',
    files TEXT NOT NULL DEFAULT '',         -- one to a line
    commits TEXT NOT NULL DEFAULT '',       -- the same
    branch TEXT NOT NULL DEFAULT '',
    text TEXT NOT NULL,                     -- last, so that the others are read without it
    UNIQUE (session, number)
);
INSERT INTO new_messages (id, session, number, entry, position, time, kind, tool, sent, text)
SELECT id, session, number, entry, position, time, kind, tool, sent, text FROM messages;
DROP TABLE messages;
ALTER TABLE new_messages RENAME TO messages;
CREATE INDEX messages_by_entry ON messages (entry);
CREATE INDEX edits ON messages (session, number, files, call, undone, kind) WHERE kind = 'edit';
CREATE INDEX turns ON messages (session, kind) WHERE kind IN ('prompt', 'command');

CREATE TABLE branches (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    branch TEXT NOT NULL,
    PRIMARY KEY (session, branch)
);

CREATE TABLE pins (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,                  -- empty for all
    text TEXT NOT NULL,
    created REAL NOT NULL
);

CREATE TABLE injections (
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    time REAL NOT NULL,
    point TEXT NOT NULL,
    text TEXT NOT NULL,
    origin TEXT
);
"""

_INDEX = """
INSERT INTO said (said) VALUES ('delete-all');
INSERT INTO done (done) VALUES ('delete-all');

CREATE TABLE indexed_sessions (
    session INTEGER PRIMARY KEY,
    project INTEGER NOT NULL,
    messages INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    request INTEGER NOT NULL,               -- the last message that set a task, or -1
    compacted INTEGER NOT NULL,             -- passages before this one have left Claude's context
    checksum INTEGER NOT NULL               -- of its rows' words
);
CREATE INDEX indexed_sessions_by_project ON indexed_sessions (project, passages);

CREATE TABLE passages (
    session INTEGER NOT NULL,
    number INTEGER NOT NULL,
    message INTEGER NOT NULL,               -- its number in the session
    request INTEGER NOT NULL,               -- the same
    worth REAL NOT NULL,
    start INTEGER NOT NULL,                 -- in the message's characters
    stop INTEGER NOT NULL,
    heading TEXT NOT NULL,
    is_code INTEGER NOT NULL,
    PRIMARY KEY (session, number)
) WITHOUT ROWID;

-- For recall by meaning. All of a session's rows are of one model.
CREATE TABLE sketches (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    first INTEGER NOT NULL,                 -- the number of a passage
    count INTEGER NOT NULL,
    model TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (session, first)
);
CREATE TABLE vectors (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (session, number)
);

-- An index of marks.jsonl, and how far into that file it reaches.
CREATE TABLE tombstones (
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (id, kind, detail)
) WITHOUT ROWID;
CREATE TABLE tombstones_read (
    offset INTEGER NOT NULL,
    checksum INTEGER NOT NULL
);

-- A library's lists for the languages of the history, put here because a hook cannot import it.
CREATE TABLE stop_words (
    language TEXT NOT NULL,
    word TEXT NOT NULL,
    PRIMARY KEY (word, language)
) WITHOUT ROWID;
CREATE INDEX stop_words_by_language ON stop_words (language);

DROP TABLE shown_messages;
CREATE TABLE shown_passages (
    session TEXT NOT NULL,                  -- who was told, by Claude Code's id
    origin INTEGER NOT NULL,                -- the session that the passage is from
    message INTEGER NOT NULL,
    start INTEGER NOT NULL,
    PRIMARY KEY (session, origin, message, start)
) WITHOUT ROWID;
"""


def upgrade(store: Connection) -> None:
    run_script(store, _TABLES)
    run_script(store, _INDEX)
    agents = store.execute("SELECT id, server, agent, name, refreshed, delivered FROM agents")
    store.executemany(
        "INSERT INTO new_agents VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)",
        [(id, *from_format_1(server, agent), *rest) for id, server, agent, *rest in agents],
    )
    run_script(store, "DROP TABLE agents;\nALTER TABLE new_agents RENAME TO agents")
    cursors = store.execute("SELECT cursor, session FROM transcripts")
    store.executemany(
        "UPDATE transcripts SET cursor = ? WHERE session = ?",
        [(_cursor(json.loads(cursor)), session) for cursor, session in cursors],
    )


def _cursor(old: dict[str, object]) -> bytes:
    facts = {"folders": old["folders"]}
    return json.dumps({"anchor": old["anchor"], "parsed": old["parsed"], "facts": facts}).encode()
