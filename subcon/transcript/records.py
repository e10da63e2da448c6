"""One line of a transcript as typed records, damaged lines included."""

import json
import re
from collections.abc import Iterator

import msgspec
from msgspec import Raw, Struct

# Fields that are not named here are skipped without being built, which is most of a transcript.


class Part(Struct, gc=False):
    """A content block."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str | None = None
    name: str | None = None
    input: Raw = Raw(b"{}")
    tool_use_id: str | None = None
    content: "Content" = None
    is_error: bool | None = None


Content = str | list[Part | str] | Part | None


class Body(Struct, gc=False):
    content: Content = None
    model: str | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Content = None
    origin: Origin | None = None
    is_meta: bool | None = None


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    uuid: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    timestamp: str | None = None
    message: Body | None = None
    attachment: Attachment | None = None
    origin: Origin | None = None
    summary: str | None = None
    leaf_uuid: str | None = None
    custom_title: str | None = None
    ai_title: str | None = None
    is_meta: bool | None = None
    is_sidechain: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None


decode = msgspec.json.Decoder(Record).decode
DECODE_ERRORS = (ValueError, RecursionError)

_RECORD_START = re.compile(r'\{\s*"')
_HALF_PAIR = re.compile("[\ud800-\udfff]")
_MOST_FALSE_STARTS = 64  # each can cost a pass over the line


def salvage(line: bytes) -> tuple[list[Record], bool]:
    """The records in a line that `decode` refused, and whether it was one whole JSON value.

    Claude Code cuts emoji in half, and a crash leaves records cut short or glued together.
    """
    text = line.decode("utf-8-sig", "replace").strip()
    values = list(_json_objects(text))
    records = []
    for value, _ in values:
        try:
            records.append(decode(_HALF_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False))))
        except DECODE_ERRORS:
            continue
    return records, [length for _, length in values] == [len(text)]


def _json_objects(text: str) -> Iterator[tuple[object, int]]:
    decoder = json.JSONDecoder(strict=False)
    position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (start := _RECORD_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except DECODE_ERRORS:
            position = start.start() + 1
            false_starts += 1
        else:
            yield value, position - start.start()
