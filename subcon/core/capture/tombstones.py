"""The sessions and entries that must never be stored: forgotten, or written while paused.

A tombstone is an id in a file of its own, so it holds when the store is lost, and for a fork,
which repeats its parent's entries under another session's name.
"""

import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from subcon.core.projects import project_name
from subcon.core.workspace import Workspace
from subcon.files import private_opener
from subcon.home import Home
from subcon.redaction.spans import PRIVATE_MASK
from subcon.store import tombstones as indexed
from subcon.store.database import transaction
from subcon.transcript.anchor import Anchor, anchor_at
from subcon.transcript.strikes import Strike
from subcon.values import ABOUT, WITHHELD, Message

_PRIVATE = PRIVATE_MASK.decode()


class Tombstones(msgspec.Struct, array_like=True):
    sessions: dict[str, float] = {}  # when each was forgotten
    entries: set[str] = set()
    strikes: list[Strike] = []
    lines: dict[str, float] = {}  # of pins and memory blocks, by `line_id`, and when

    def __bool__(self) -> bool:
        return bool(self.sessions or self.entries or self.strikes or self.lines)

    def update(self, other: "Tombstones") -> None:
        self.sessions |= other.sessions
        self.entries |= other.entries
        self.strikes += other.strikes
        self.lines |= other.lines

    def beyond(self, other: "Tombstones") -> "Tombstones":
        return Tombstones(
            {name: at for name, at in self.sessions.items() if name not in other.sessions},
            self.entries - other.entries,
            [strike for strike in self.strikes if strike not in other.strikes],
            {id: at for id, at in self.lines.items() if at > other.lines.get(id, 0)},
        )

    def spare_lines(self, text: str, root: str, written: float = 0) -> str:
        """The lines that have none, or that were written again after theirs."""
        lines = text.split("\n")
        return "\n".join(
            line for line in lines if self.lines.get(line_id(root, line), 0) <= written
        )

    def spare(self, messages: list[Message]) -> list[Message]:
        """The messages that have none. The set gains those that the transcript shows to be off."""
        self.entries.update(paused_entries(messages))
        if not self.entries:
            return messages
        return [m for m in messages if m.entry.partition(ABOUT)[0] not in self.entries]


def paused_entries(messages: list[Message]) -> set[str]:
    return {message.entry for message in messages if message.kind == "paused"}


def line_id(root: str, line: str) -> str:
    """A line has no id, so this is a checksum. A project's path differs between machines."""
    return f"{zlib.crc32(ascii((project_name(root), line.strip())).encode()):08x}"


def has_private(messages: list[Message]) -> bool:
    """Of redacted messages."""
    return any(_PRIVATE in message.text for message in messages)


def without_retellings(messages: list[Message]) -> list[Message]:
    """For a session that has hidden turns, which its summaries and titles may retell."""
    return [
        message._replace(text=WITHHELD) if message.kind in ("summary", "compaction") else message
        for message in messages
        if message.kind not in ("title", "name")
    ]


def load_tombstones(home: Home) -> Tombstones:
    """All of them."""
    return _decoded(_file(home).read_bytes() if _file(home).exists() else b"")[0]


def tombstones_of(
    workspace: Workspace, sessions: Iterable[str], messages: Sequence[Message] = ()
) -> Tombstones:
    """Those that bear on some sessions and messages. The cost does not grow with the rest."""
    found = Tombstones()
    if not index_tombstones(workspace):
        return found
    ids = {*sessions, *(message.entry.partition(ABOUT)[0] for message in messages)}
    ids.update(message.entry for message in messages)
    for id, kind, detail in indexed.among(workspace.store, ids):
        if kind == "session":
            found.sessions[id] = float(detail)
        elif kind == "entry":
            found.entries.add(id)
        else:
            found.strikes.append(msgspec.json.decode(detail, type=Strike))
    return found


def index_tombstones(workspace: Workspace) -> bool:
    """Bring the store's index of them up to date. Returns whether there are any."""
    store, path = workspace.store, _file(workspace.home)
    if not path.exists():
        return False
    with path.open("rb") as file:
        known = Anchor(*indexed.reach(store))
        start = file.seek(known.offset if known.holds_in(file) else 0)
        news, length = _decoded(file.read())
        if (reached := anchor_at(file, start + length)) != known:
            with transaction(store):
                indexed.add(store, _rows(news), reached, afresh=not start)
    return True


def add_tombstones(home: Home, tombstones: Tombstones) -> None:
    if tombstones:
        with open(_file(home), "ab", opener=private_opener) as file:
            file.write(b"\n" + msgspec.json.encode(tombstones))
            file.flush()
            os.fsync(file.fileno())


def _decoded(data: bytes) -> tuple[Tombstones, int]:
    """With where the last whole line ends, since another may be being written."""
    tombstones, offset, end = Tombstones(), 0, 0
    for line in data.splitlines(keepends=True):
        offset += len(line)
        # It may be blank, or torn by a full disk, in which case its writer failed too.
        with suppress(msgspec.DecodeError):
            tombstones.update(msgspec.json.decode(line, type=Tombstones))
            end = offset
    return tombstones, end


def _rows(tombstones: Tombstones) -> Iterator[indexed.Row]:
    yield from ((name, "session", repr(at)) for name, at in tombstones.sessions.items())
    yield from ((entry, "entry", "") for entry in tombstones.entries)
    yield from ((s.entry, "strike", msgspec.json.encode(s).decode()) for s in tombstones.strikes)


def _file(home: Home) -> Path:
    return home.state / "marks.jsonl"
