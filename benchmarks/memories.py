"""The two memories that benchmarks.histories compares: subcon, and a plain full-text query."""

import json
import re
import sqlite3

from tests.support.user import User


def text_of(record):
    content = record.get("message", {}).get("content", "")
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


class Subcon:
    """The real commands and the real prompt hook, in a throwaway home."""

    def __init__(self, scratch, name, model=None):
        self._user = User(scratch / name, scratch / "rules")
        self._user.env["SUBCON_BACKGROUND"] = "off"
        self._user.project = self._user.new_project(name)
        self._published_folder = f"/home/dev/{name}"
        self._is_synced = True
        if model:
            self._user.run("config", "set", "meaning", model)

    def store(self, session, records):
        lines = "".join(f"{json.dumps(record)}\n" for record in records)
        moved = lines.replace(self._published_folder, str(self._user.project))
        with self._user.session(session).transcript.open("a", encoding="utf-8") as transcript:
            transcript.write(moved[transcript.tell() :])
        self._is_synced = False

    def prompt(self, text, session=None, branch=None):
        self._sync()
        head = self._user.project / ".git" / "HEAD"
        head.parent.mkdir(exist_ok=True)
        head.write_text(f"ref: refs/heads/{branch or 'main'}\n")
        return self._user.session(session).prompt(text, wait=False).context

    def search(self, text):
        self._sync()
        hits = json.loads(self._user.run("search", "--json", "--limit", "5", "--", text).stdout)
        return [(hit["session_id"], hit["excerpt"]) for hit in hits]

    def _sync(self):
        if not self._is_synced:
            process = self._user.start("sync", "--all")  # embedding may take minutes
            _, errors = process.communicate()
            assert process.returncode == 0, errors
            self._is_synced = True


class PlainQuery:
    """The baseline: a row for each prompt and reply, any of the words, in the order of BM25.

    At a prompt it always speaks, with the start of the best message of three sessions.
    """

    def __init__(self):
        self._index = sqlite3.connect(":memory:")
        self._index.execute(
            "CREATE VIRTUAL TABLE said USING fts5 (session UNINDEXED, text, tokenize = porter)"
        )
        self._stored = {}

    def store(self, session, records):
        fresh = records[self._stored.get(session, 0) :]
        texts = [text_of(record) for record in fresh if not record.get("isMeta")]
        self._index.executemany(
            "INSERT INTO said VALUES (?, ?)", [(session, t) for t in texts if t]
        )
        self._stored[session] = len(records)

    def prompt(self, text, session=None, branch=None):
        others = [hit for hit in self.search(text) if hit[0] != session]
        return "\n".join(f"{name}: {message[:625]}" for name, message in others[:3])

    def search(self, text):
        query = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"\w+", text.lower()))))
        best = {}
        for session, message in self._index.execute(
            "SELECT session, text FROM said WHERE said MATCH ? ORDER BY rank LIMIT 200",
            (query or '""',),
        ):
            best.setdefault(session, message)
        return list(best.items())
