"""Reading any client's transcript from where the last reading stopped, in flat memory."""

import copy
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, BinaryIO, ClassVar, Protocol

import msgspec
from msgspec import Raw, Struct

from subcon.transcript.anchor import Anchor, anchor_at
from subcon.transcript.lines import DECODE_ERRORS, Salvage, salvage
from subcon.transcript.off_marker import has_marker
from subcon.values import OPENS_TURN, Message

MAX_LINE_BYTES = 128 * 2**20
CHUNK_BYTES = 2 * 2**20
_MOST_FOLDERS = 100


class Facts(Struct):
    """What a transcript says about its session as a whole."""

    session: str | None = None
    folders: list[str] = []  # every one named so far; the session began in the first
    folder: str = ""  # the latest
    is_attended: bool = False  # has a person typed in it?
    is_subagents: bool = False  # then it is no session, and is read no further
    is_marked_off: bool = False  # has a prompt held the marker?
    parent: str | None = None  # of a fork that does not repeat its parent's entries
    unwatched: float = 0  # when our hooks last failed to start without saying in which mode
    unread: int = 0  # lines that could not be read in full

    def add_folder(self, folder: str | None) -> None:
        if folder and folder not in self.folders and len(self.folders) < _MOST_FOLDERS:
            self.folders.append(folder)


class Cursor(Struct):
    """All that reading must remember to go on later as if it had never stopped."""

    anchor: Anchor = Anchor()
    parsed: int = 0  # whole JSON lines so far, which is how the plugin counts its cursor
    facts: Facts = msgspec.field(default_factory=Facts)
    parser: Raw = Raw(b"{}")


class Parser(Protocol):
    """Turns one client's records into messages."""

    decoder: ClassVar[msgspec.json.Decoder[Any]]

    def __init__(self, facts: Facts, state: Raw, records_at: Callable[[int], list[Any]]) -> None:
        """`records_at` reads the line at an earlier offset again."""

    def messages(self, record: Any, offset: int, position: int) -> list[Message]: ...

    def is_conversation(self, record: Any) -> bool:
        """Would it be a loss if part of this record could not be read?"""

    def state(self) -> Raw:
        """It is stored unredacted, so it may hold ids and offsets, but no text."""


class Reader:
    """Turns lines into raw messages. Nothing that it yields is redacted or cut yet."""

    def __init__(self, file: BinaryIO, parser: type[Parser], cursor: Cursor | None = None) -> None:
        if cursor is None:
            cursor = Cursor()
        else:
            if not cursor.anchor.holds_in(file):
                cursor = Cursor()  # the file was rewritten; entry ids keep us from doubling
            file.seek(cursor.anchor.offset)
        self._file = file
        self._is_excluded: Callable[[str], bool] | None = None
        self.facts = cursor.facts
        self._parser = parser(self.facts, cursor.parser, self._records_at)
        self._seen: set[int] = set()  # hashes take half the memory of the ids themselves
        self.parsed = cursor.parsed
        self.offset = cursor.anchor.offset
        self.oversized = 0
        self.at_end = False

    def problems(self, name: object) -> Iterator[str]:
        """What was too wrong to read, in what has been read so far."""
        if self.oversized:
            yield f"Skipped {self.oversized} line(s) over {MAX_LINE_BYTES // 2**20} MB in {name}."
        if self.is_foreign:
            yield f"{name} is not a transcript: it holds no JSON lines in UTF-8."

    @property
    def is_foreign(self) -> bool:
        """Did it read lines, and no record in any of them?"""
        return self.facts.unread > 0 and not self.parsed and not self._seen

    def cursor(self) -> Cursor:
        resume = self._file.tell()
        anchor = anchor_at(self._file, self.offset)
        self._file.seek(resume)
        return Cursor(anchor, self.parsed, copy.deepcopy(self.facts), self._parser.state())

    def chunks(
        self,
        *,
        until: int | None = None,
        hold_from: int | None = None,
        is_excluded: Callable[[str], bool] | None = None,
    ) -> Iterator[list[Message]]:
        """Messages, a couple of megabytes of transcript at a time. The last chunk may be empty.

        Reading stops at the offset `until`, or before the first turn at or after `hold_from`.
        What was written in a folder that `is_excluded` comes as paused.
        """
        self._is_excluded = is_excluded
        chunk: list[Message] = []
        chunk_end = self.offset + CHUNK_BYTES
        while (until is None or self.offset < until) and (line := self._next_line()):
            records, is_whole, lost_fields = self._decode(line)
            if not (is_whole or line.endswith(b"\n")):
                chunk += self._unseen(self._peek(records))  # it is read again once it is finished
                break
            is_held = hold_from is not None and self.offset >= hold_from
            if is_held and any(message.kind in OPENS_TURN for message in self._peek(records)):
                yield chunk
                return
            for record in records:
                if messages := self._messages(self._parser, self.facts, record):
                    chunk += self._unseen(messages)
            if not is_whole or lost_fields:
                is_loss = not (is_whole and records) or self._parser.is_conversation(records[0])
                self.facts.unread += is_loss and not line.isspace()
            self.offset += len(line)
            self.parsed += is_whole
            # What follows a prompt may show that it was off, so no chunk ends at one.
            if self.offset >= chunk_end and not any(m.kind in OPENS_TURN for m in chunk[-2:]):
                yield chunk
                chunk, chunk_end = [], self.offset + CHUNK_BYTES
        self.at_end = until is None or self.offset < until
        yield chunk

    def _next_line(self) -> bytes:
        if self.facts.is_subagents:
            return b""
        line = self._file.readline(MAX_LINE_BYTES)
        while len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                self.offset += len(line)
                line = self._file.readline(CHUNK_BYTES)
            self.offset += len(line)
            self.parsed += 1
            self.oversized += 1
            self.facts.unread += 1
            line = self._file.readline(MAX_LINE_BYTES)
        return line

    def _decode(self, line: bytes) -> tuple[list[Any], bool, bool] | Salvage[Any]:
        try:
            return [self._parser.decoder.decode(line)], True, False
        except DECODE_ERRORS:
            return salvage(line, self._parser.decoder)

    def _records_at(self, offset: int) -> list[Any]:
        resume = self._file.tell()
        self._file.seek(offset)
        line = self._file.readline(MAX_LINE_BYTES)
        self._file.seek(resume)
        return self._decode(line)[0]

    def _peek(self, records: list[Any]) -> list[Message]:
        """Their messages, leaving no trace in the cursor."""
        facts = copy.deepcopy(self.facts)
        twin = type(self._parser)(facts, self._parser.state(), self._records_at)
        return [m for record in records for m in self._messages(twin, facts, record)]

    def _messages(self, parser: Parser, facts: Facts, record: Any) -> list[Message]:
        """The marker is honoured here too, so that it holds where no hook saw it."""
        if not (messages := parser.messages(record, self.offset, self.parsed)):
            return messages
        if any(message.kind == "prompt" and has_marker(message.text) for message in messages):
            facts.is_marked_off = True
        if facts.is_marked_off or (self._is_excluded and self._is_excluded(facts.folder)):
            return [Message(m.entry, m.position, m.time, "paused", "") for m in messages]
        return messages

    def _unseen(self, messages: list[Message]) -> list[Message]:
        unseen = [m for m in messages if hash(m.entry) not in self._seen or m.kind == "paused"]
        self._seen.update([hash(message.entry) for message in unseen])
        return unseen


def seconds(timestamp: str | None) -> float:
    """An ISO timestamp as seconds since the epoch, or 0 if it is none."""
    try:
        moment = datetime.fromisoformat(timestamp or "").timestamp()
    except (ValueError, OverflowError, OSError):
        return 0
    return moment if 0 < moment < 2**32 else 0
