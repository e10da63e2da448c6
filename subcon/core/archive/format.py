"""The export format: JSON lines between a header and a checksum. docs/moving.md describes it."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

import msgspec
from msgspec import Meta, Struct

from subcon.errors import SubconError
from subcon.transcript.strikes import Strike
from subcon.values import Kind

VERSION = 1

Id = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f-\x9f]{1,100}\Z")]
Folder = Annotated[str, Meta(pattern=r"^[^\x00]*\Z")]
Time = Annotated[float, Meta(ge=0, lt=2**32)]


class _Record(Struct, tag_field="type", omit_defaults=True):
    pass


class Header(_Record, tag="subcon-export"):
    version: int
    home: Folder = ""  # so that projects below it can be found below another


class Forgotten(_Record, tag="forgotten"):
    sessions: dict[Id, Time] = {}
    entries: set[str] = set()
    strikes: list[Strike] = []
    lines: dict[str, Time] = {}


class SessionRecord(_Record, tag="session"):
    """Its messages follow it."""

    session_id: Id
    client: str
    project: Folder
    folder: Folder
    title: str = ""
    title_rank: Annotated[int, Meta(ge=0, le=9)] = 0
    attended: bool = False
    has_hidden: bool = False
    parent: Id | None = None


class MessageRecord(_Record, tag="message"):
    entry: str
    position: Annotated[int, Meta(ge=0, lt=2**53)]
    time: Time
    kind: Kind
    text: str
    tool: str = ""
    call: str = ""
    files: tuple[str, ...] = ()
    commits: tuple[Annotated[str, Meta(pattern=r"^[0-9a-f]{7,64}\Z")], ...] = ()
    branch: str = ""
    sent: bool = False


class PinRecord(_Record, tag="pin"):
    project: Folder  # empty for all projects
    text: str
    created: Time


class BlockRecord(_Record, tag="block"):
    project: Folder
    label: Id
    value: str


class _End(_Record, tag="end"):
    sha256: str


Record = Header | Forgotten | SessionRecord | MessageRecord | PinRecord | BlockRecord

_decode = msgspec.json.Decoder(Record | _End).decode
_BOM = b"\xef\xbb\xbf"


def write_records(file: BinaryIO, records: Iterable[Record]) -> None:
    digest, encode = hashlib.sha256(), msgspec.json.Encoder().encode
    for record in records:
        digest.update(line := encode(record))
        file.write(line + b"\n")
    file.write(encode(_End(digest.hexdigest())) + b"\n")


def read_records(file: BinaryIO, name: str) -> Iterator[Record]:
    """From the start. Only a reading that runs to its end has shown that the file is sound."""
    _check_header(file, name)
    digest = hashlib.sha256()
    lines = (
        (n, data) for n, line in enumerate(file, 1) if (data := line.removeprefix(_BOM).strip())
    )
    for number, line in lines:
        try:
            record = _decode(line)
        except (ValueError, RecursionError) as error:
            raise _damaged(name, f"line {number} cannot be read ({error})") from None
        if isinstance(record, _End):
            if record.sha256 != digest.hexdigest() or next(lines, None):
                raise _damaged(name, "it does not match its checksum")
            return
        digest.update(line)
        yield record
    raise _damaged(name, "its end is missing")


def is_export(path: Path) -> bool:
    with path.open("rb") as file:
        return _header(file) is not None


def _header(file: BinaryIO) -> Header | None:
    file.seek(0)
    try:
        record = _decode(file.readline(10_000).removeprefix(_BOM))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, Header) else None


def _check_header(file: BinaryIO, name: str) -> None:
    if not (header := _header(file)):
        raise SubconError(
            f"{name} is not a subcon export, uncompressed and in UTF-8. Nothing was imported."
        )
    if header.version != VERSION:
        raise SubconError(f"{name} was written by a newer subcon. Upgrade subcon to import it.")
    file.seek(0)


def _damaged(name: str, reason: str) -> SubconError:
    return SubconError(f"{name} is damaged: {reason}. Nothing was imported.")
