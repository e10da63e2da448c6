"""One line of a transcript as typed records, keeping what can be read of a damaged one."""

import json
import re
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

R = TypeVar("R")

DECODE_ERRORS = (ValueError, RecursionError)

_RECORD_START = re.compile(r'\{\s*"')
_HALF_PAIR = re.compile("[\ud800-\udfff]")
_MOST_FALSE_STARTS = 64  # each can cost a pass over the line
_MOST_ODD_FIELDS = 20


class Salvage(NamedTuple, Generic[R]):
    records: list[R]
    is_whole: bool  # was the line one JSON value?
    lost_fields: bool


def salvage(line: bytes, decoder: msgspec.json.Decoder[R]) -> Salvage[R]:
    """The records in a line that the decoder refused.

    Clients cut emoji in half and change the types of fields, and a crash leaves records cut short
    or glued together.
    """
    text = line.decode("utf-8-sig", "replace").strip()
    values = list(_json_objects(text))
    records, lost_fields = [], False
    for value, _ in values:
        for _ in range(_MOST_ODD_FIELDS):
            try:
                data = _HALF_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False))
                records.append(decoder.decode(data))
            except DECODE_ERRORS as error:
                lost_fields = True
                if _drop_field(value, str(error)):
                    continue
            break
    return Salvage(records, [length for _, length in values] == [len(text)], lost_fields)


def decode_or_default(data: msgspec.Raw | str, shape: type[R]) -> R:
    """For a tool's arguments or result: any tool may use the names that we know for anything."""
    try:
        return msgspec.json.decode(data, type=shape)
    except DECODE_ERRORS:
        line = data.encode() if isinstance(data, str) else bytes(data)
        saved = salvage(line, msgspec.json.Decoder(shape))
        return saved.records[0] if saved.is_whole and saved.records else shape()


def _drop_field(value: Any, complaint: str) -> bool:
    """Remove the field that msgspec names, as in "Expected `str` - at `$.message.content[0]`"."""
    steps = re.findall(r"\.(\w+)|\[(\d+)\]", complaint.partition(" - at `$")[2])
    path = [name or int(index) for name, index in steps]
    for step in path[:-1]:
        value = value[step]
    if path:
        del value[path[-1]]
    return bool(path)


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
