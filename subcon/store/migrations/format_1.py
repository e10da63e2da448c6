"""The first released format. It is never edited."""

from _sqlite3 import Connection

from subcon.store.migrations.script import run_script

_TABLES = """
CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    root TEXT NOT NULL UNIQUE
);

CREATE TABLE agents (
    id INTEGER PRIMARY KEY,
    server TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT NOT NULL DEFAULT '',
    refreshed REAL NOT NULL DEFAULT 0,      -- when its blocks were last copied
    delivered REAL NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,    -- in a row
    retry_at REAL NOT NULL DEFAULT 0,
    problem TEXT NOT NULL DEFAULT '',
    lasting INTEGER NOT NULL DEFAULT 0,
    UNIQUE (server, agent)
);

CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,              -- Claude Code's session id
    project INTEGER NOT NULL REFERENCES projects,
    folder TEXT NOT NULL,                   -- where Claude Code was started
    title TEXT NOT NULL DEFAULT '',
    started REAL NOT NULL DEFAULT 0,
    updated REAL NOT NULL DEFAULT 0,
    parent INTEGER REFERENCES sessions ON DELETE SET NULL,  -- holds entries that this one repeats
    tainted INTEGER NOT NULL DEFAULT 0,     -- has its transcript had entries that are marked?
    messages INTEGER NOT NULL DEFAULT 0,
    passages INTEGER NOT NULL DEFAULT 0,
    characters INTEGER NOT NULL DEFAULT 0,  -- in those passages
    compacted INTEGER NOT NULL DEFAULT 0    -- passages before this one have left Claude's context
);
CREATE INDEX sessions_for_ranking ON sessions (project, passages, characters);
CREATE INDEX sessions_by_time ON sessions (project, updated);
CREATE INDEX sessions_by_parent ON sessions (parent) WHERE parent NOT NULL;

CREATE TABLE transcripts (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,                    -- size and time of the file when it was read to its end
    cursor BLOB NOT NULL,
    captured REAL NOT NULL
);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,                -- its place in the session
    passage INTEGER,                        -- its first passage, if it is something said
    entry TEXT NOT NULL,
    position INTEGER NOT NULL,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    tool TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0,
    text TEXT NOT NULL,
    UNIQUE (session, number)
);
CREATE INDEX messages_by_entry ON messages (entry);
CREATE INDEX messages_by_passage ON messages (session, passage) WHERE passage NOT NULL;

-- What people and Claude said, and everything else. See store/index.py for their rowids.
CREATE VIRTUAL TABLE said USING fts5 (
    words, content = '', detail = none, columnsize = 0, tokenize = 'porter ascii'
);
CREATE VIRTUAL TABLE done USING fts5 (
    words, content = '', detail = none, columnsize = 0, tokenize = 'porter ascii'
);

-- A session that has been tied to an agent, by a hook or by hand.
CREATE TABLE attachments (
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    agent INTEGER REFERENCES agents,
    letta_home TEXT,
    opened REAL NOT NULL DEFAULT 0,         -- when Claude Code last started or resumed it
    awaited REAL NOT NULL DEFAULT 0,        -- the last Stop whose reply has been waited for
    resolved INTEGER NOT NULL DEFAULT 0,    -- has its conversation been looked up since?
    handed_over INTEGER NOT NULL DEFAULT 0  -- is the plugin's cursor of no more concern?
);

CREATE TABLE conversations (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent INTEGER NOT NULL REFERENCES agents,
    conversation TEXT NOT NULL,
    greeted INTEGER NOT NULL,               -- has it had <claude_code_session_start>?
    memory TEXT NOT NULL,                   -- digest of the blocks that it was compiled with
    mapped INTEGER NOT NULL,                -- has it been written to the conversation map?
    PRIMARY KEY (session, agent)
);

CREATE TABLE batches (
    otid TEXT PRIMARY KEY,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent INTEGER NOT NULL REFERENCES agents,
    tools TEXT NOT NULL,
    conversation TEXT NOT NULL,
    attempted REAL NOT NULL,
    parked TEXT                             -- why it was rejected
);

CREATE TABLE outbox (
    message INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    session INTEGER NOT NULL,
    agent INTEGER NOT NULL REFERENCES agents,
    tools TEXT NOT NULL,
    batch TEXT REFERENCES batches ON DELETE SET NULL
);
CREATE INDEX outbox_by_session ON outbox (agent, session);
CREATE INDEX outbox_by_batch ON outbox (batch) WHERE batch NOT NULL;

-- A session whose batches have failed since the last that arrived.
CREATE TABLE setbacks (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    agent INTEGER NOT NULL REFERENCES agents,
    failures INTEGER NOT NULL,
    last REAL NOT NULL,
    problem TEXT NOT NULL,
    PRIMARY KEY (session, agent)
);

CREATE TABLE usage (
    day TEXT PRIMARY KEY,
    turns INTEGER NOT NULL,
    tokens INTEGER NOT NULL
);

-- A copy of a Letta agent's blocks, or the claude agent's own. An empty project means all.
CREATE TABLE blocks (
    agent INTEGER NOT NULL REFERENCES agents,
    project TEXT NOT NULL,
    label TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (agent, project, label)
);

CREATE TABLE block_history (
    id INTEGER PRIMARY KEY,
    agent INTEGER NOT NULL REFERENCES agents,
    project TEXT NOT NULL,
    label TEXT NOT NULL,
    value TEXT NOT NULL
);

-- Hooks use these three before a session is captured, so they name it by Claude Code's id.
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY,
    session TEXT,                           -- who gets it; null for whoever comes next
    origin TEXT,                            -- whose turn prompted it
    project TEXT,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    created REAL NOT NULL
);

CREATE TABLE shown_blocks (
    session TEXT NOT NULL,
    label TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (session, label)
);

CREATE TABLE shown_messages (
    session TEXT NOT NULL,
    message INTEGER NOT NULL,
    PRIMARY KEY (session, message)
) WITHOUT ROWID;

-- How far each off-mode stretch of a transcript has been turned into marks.
CREATE TABLE off_progress (
    stretch TEXT PRIMARY KEY,
    stamp TEXT NOT NULL,
    cursor BLOB NOT NULL
);
"""


def upgrade(store: Connection) -> None:
    run_script(store, _TABLES)
