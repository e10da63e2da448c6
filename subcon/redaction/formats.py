"""Secrets that are known by their shape: Kingfisher's rules, and the shapes that they miss."""

import re
from collections.abc import Iterator

from subcon.redaction.kingfisher import scan
from subcon.redaction.looks import is_placeholder
from subcon.redaction.spans import BOUNDARY, Span
from subcon.redaction.triggers import matches

# Kingfisher passes over a key that is cut short or lacks its other half; these do not.
_SHAPES = (
    rb"sk-(?<![A-Za-z0-9]sk-)(?:let|ant|proj|svcacct)-[\w+/=-]{16,}",
    rb"A(?<![A-Za-z0-9]A)[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    rb"gh(?<![A-Za-z0-9]gh)[pousr]_[A-Za-z0-9]{30,}",
)
# A key block runs to its END line or, without one, for as long as its lines look like a key.
# Lines may be indented, numbered or quoted, as tools print them.
_KEY_START = re.compile(rb"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_END = re.compile(rb"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----|\x1e|-----BEGIN")
_KEY_BODY = re.compile(
    rb"(?:[^\x1e]{0,120}?[A-Za-z0-9+/=]{20,}+)++(?:\s{1,9}[A-Za-z0-9+/=]++(?=[ \t]*(?:\n|\Z)))?"
)
_LONGEST_KEY = 20_000
_WRITTEN_NEWLINE = re.compile(rb"\\n")

# Kingfisher hides a finding that only completes another, such as a host or a client id.
_SECRET_PARTS = ("secret", "security-token", "passphrase", "api-key", "application-key")
# It also finds the example in `postgres://user:password@host`.
_LONGEST_PLACEHOLDER = 16


def format_spans(data: bytes) -> Iterator[Span]:
    # In quoted JSON a key can follow a written `\n`, whose `n` would hide the key's start.
    view = _WRITTEN_NEWLINE.sub(b" \n", data)
    # The newline keeps Kingfisher from taking leading bytes for a BOM and shifting its offsets.
    for finding in scan(b"\n" + view):
        if finding.visible or any(part in finding.rule_id for part in _SECRET_PARTS):
            location = finding.location
            start, end = location["start_offset"] - 1, location["end_offset"] - 1
            # An unclosed quote can carry a finding into the next text.
            end = start + len(data[start:end].partition(BOUNDARY)[0])
            if end - start > _LONGEST_PLACEHOLDER or not is_placeholder(data[start:end]):
                yield Span(start, end)
    for shape in _SHAPES:
        yield from (Span(start, found.end()) for start, found in matches(shape, view))
    yield from _key_blocks(view)


def _key_blocks(data: bytes) -> Iterator[Span]:
    covered = 0
    for header in _KEY_START.finditer(data):
        if header.start() < covered:
            continue
        end = _KEY_END.search(data, header.end(), header.end() + _LONGEST_KEY)
        if end and end[0].startswith(b"-----END"):
            covered = end.end()
        elif body := _KEY_BODY.match(data, header.end()):
            covered = body.end()
        else:
            continue
        yield Span(header.start(), covered)
