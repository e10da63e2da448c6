"""Reading a transcript from where the last reading stopped, in flat memory."""

import os
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

from msgspec import Struct

from subcon.transcript.anchor import Anchor, anchor_at
from subcon.transcript.convert import Said, convert
from subcon.transcript.records import DECODE_ERRORS, Record, decode, salvage
from subcon.values import ABOUT, Message

MAX_LINE_BYTES = 128 * 2**20
BUFFER_BYTES = 2**18  # lines are long, and the default buffer would piece each one together
CHUNK_BYTES = 2 * 2**20
_MOST_FOLDERS = 100


class Cursor(Struct):
    """All that reading must remember to go on later as if it had never stopped."""

    anchor: Anchor = Anchor()
    parsed: int = 0  # whole JSON lines so far, which is how the plugin counts its cursor
    calls: dict[str, str] = {}
    folders: list[str] = []  # every cwd named so far; the session began in the first


class Reader:
    """Turns lines into raw messages. Nothing that it yields is redacted or cut yet."""

    def __init__(self, file: BinaryIO, cursor: Cursor | None = None) -> None:
        if cursor is None:
            cursor = Cursor()
        else:
            if not cursor.anchor.holds_in(file):
                cursor = Cursor()  # the file was rewritten; entry ids keep us from doubling
            file.seek(cursor.anchor.offset)
        self._file = file
        self._calls = dict(cursor.calls)
        self._seen: set[int] = set()  # hashes take half the memory of the ids themselves
        self.parsed = cursor.parsed
        self.offset = cursor.anchor.offset
        self.folders = list(cursor.folders)
        self.session: str | None = None  # the id that the records name
        self.damaged = 0  # lines that were not one readable record
        self.oversized = 0
        self.at_end = False

    @property
    def is_foreign(self) -> bool:
        """Did it read lines, and no record in any of them?"""
        return self.offset > 0 and self.damaged > 0 and not self.parsed and not self._seen

    def cursor(self) -> Cursor:
        resume = self._file.tell()
        anchor = anchor_at(self._file, self.offset)
        self._file.seek(resume)
        return Cursor(anchor, self.parsed, dict(self._calls), list(self.folders))

    def chunks(
        self, *, until: int | None = None, hold_from: int | None = None
    ) -> Iterator[list[Message]]:
        """Messages, a couple of megabytes of transcript at a time. The last chunk may be empty.

        Reading stops at the offset `until`, or before the first prompt at or after `hold_from`.
        """
        chunk: list[Message] = []
        chunk_end = self.offset + CHUNK_BYTES
        while (until is None or self.offset < until) and (line := self._next_line()):
            records, whole = self._records(line)
            finished = whole or line.endswith(b"\n")
            # An unfinished line is read again later, so it must leave no trace in the cursor.
            calls = self._calls if finished else dict(self._calls)
            messages = [message for record in records for message in self._messages(record, calls)]
            if hold_from is not None and self.offset >= hold_from and _opens_turn(messages):
                yield chunk
                return
            chunk += messages
            if not finished:
                break
            self.offset += len(line)
            self.parsed += whole
            if self.offset >= chunk_end:
                yield chunk
                chunk, chunk_end = [], self.offset + CHUNK_BYTES
        self.at_end = until is None or self.offset < until
        yield chunk

    def _next_line(self) -> bytes:
        line = self._file.readline(MAX_LINE_BYTES)
        while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                self.offset += len(line)
                line = self._file.readline(CHUNK_BYTES)
            self.offset += len(line)
            self.parsed += 1
            self.oversized += 1
            line = self._file.readline(MAX_LINE_BYTES)
        return line

    def _records(self, line: bytes) -> tuple[list[Record], bool]:
        try:
            return [decode(line)], True
        except DECODE_ERRORS:
            records, whole = salvage(line)
            self.damaged += not whole and not line.isspace()
            return records, whole

    def _messages(self, record: Record, calls: dict[str, str]) -> list[Message]:
        self.session = record.session_id or self.session
        if record.cwd and record.cwd not in self.folders and len(self.folders) < _MOST_FOLDERS:
            self.folders.append(record.cwd)
        said = list(convert(record, calls))
        if not said:
            return []
        entry = record.uuid or self._made_up_id(record, said)
        if hash(entry) in self._seen:
            return []
        self._seen.add(hash(entry))
        time = _seconds(record.timestamp)
        return [Message(entry, self.parsed, time, *parts) for parts in said]

    def _made_up_id(self, record: Record, said: list[Said]) -> str:
        """Titles and summaries have no uuid and are repeated, so their text identifies them."""
        digest = f"{zlib.crc32(repr(said).encode()):x}"
        if record.leaf_uuid:  # it may sum up another session, and is forgotten with that one
            return f"{record.leaf_uuid}{ABOUT}{digest}"
        place = self.offset if record.message or record.attachment else ""
        session = record.session_id or os.path.basename(str(getattr(self._file, "name", "")))
        return f"{session}:{place}:{digest}"


def _seconds(timestamp: str | None) -> float:
    try:
        seconds = datetime.fromisoformat(timestamp or "").timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return seconds if 0 < seconds < 2**32 else 0


def _opens_turn(messages: list[Message]) -> bool:
    return bool(messages) and messages[0].kind == "prompt"
