"""The sessions and entries that must never be stored: forgotten, or written while paused.

A tombstone is an id in a file of its own, so it holds when the store is lost, and for a fork,
which repeats its parent's entries under another session's name.
"""

import json
import os
import time
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from subcon.files import private_opener
from subcon.home import Home
from subcon.redaction.spans import PRIVATE_MASK
from subcon.values import ABOUT, Message

_WITHHELD = "[withheld, as it covers turns that were off, private or forgotten]"
_PRIVATE = PRIVATE_MASK.decode()


class Tombstones(NamedTuple):
    sessions: dict[str, float]  # when each was forgotten
    entries: set[str]

    def spare(self, messages: list[Message]) -> list[Message]:
        """The messages that have none. The set gains those that the transcript shows to be off."""
        self.entries.update(paused_entries(messages))
        if not self.entries:
            return messages
        return [m for m in messages if m.entry.partition(ABOUT)[0] not in self.entries]


def paused_entries(messages: list[Message]) -> set[str]:
    return {message.entry for message in messages if message.kind == "paused"}


def line_id(line: str) -> str:
    """A pin or a line of a memory block has no id, so its tombstone is a checksum."""
    return f"line:{zlib.crc32(line.strip().encode()):x}"


def has_private(messages: list[Message]) -> bool:
    """Of redacted messages."""
    return any(_PRIVATE in message.text for message in messages)


def without_retellings(messages: list[Message]) -> list[Message]:
    """For a session that has hidden turns, which its summaries and titles may retell."""
    return [
        message._replace(text=_WITHHELD) if message.kind in ("summary", "compaction") else message
        for message in messages
        if message.kind not in ("title", "name")
    ]


def load_tombstones(home: Home) -> Tombstones:
    tombstones = Tombstones({}, set())
    if _file(home).exists():
        for line in _file(home).read_bytes().splitlines():
            try:
                names, entries = json.loads(line)
            except ValueError:
                continue  # blank, or torn by a full disk, in which case its writer failed too
            tombstones.sessions.update(names)
            tombstones.entries.update(entries)
    return tombstones


def add_tombstones(home: Home, names: Collection[str], entries: Collection[str]) -> None:
    if names or entries:
        line = json.dumps([dict.fromkeys(names, time.time()), list(entries)])
        with open(_file(home), "ab", opener=private_opener) as file:
            file.write(f"\n{line}".encode())
            file.flush()
            os.fsync(file.fileno())


def _file(home: Home) -> Path:
    return home.state / "marks.jsonl"
