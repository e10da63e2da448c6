"""Secrets under a column's heading: in Markdown, CSV, a query's result or an SQL `INSERT`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from subcon.redaction.looks import Look, look_of
from subcon.redaction.names import Name
from subcon.redaction.rule import expand, unquoted
from subcon.redaction.spans import Span

_WIDEST_HEADING = 300
_AFTER_HEADING = expand(r"MARKUP (?: PAD (?: \| | \xe2\x94\x82 | $ ) | [,;]\S | \t | [ ]{2} )")
_SEPARATORS = tuple(
    map(re.compile, (rb"\||\xe2\x94\x82", rb"\t", rb"[,;](?! )", rb"(?<=\S) {2,}+(?=\S)"))
)
_HEADING = expand(r"PAD MARKUP [\w /#()-]{0,40}+ MARKUP PAD")
_USER_HEADING = expand(r"\b(?:user|username|login|account)\b")
_LINE = expand(r"(?P<text> [^\n\x1e]*+ )")
_LINE_IN_LISTING = expand(r"(?: NUMBERING | [\w./-]{1,80}+ : )?+ [+>-]?+ (?P<text> [^\n\x1e]*+ )")
_RULER = re.compile(rb"(?:[ |:+=-]|\xe2[\x94\x95].)++")

_REST_OF_COLUMNS = expand(r"""[\w\s,"`\]\[]{0,300}+ \) \s*+ values \s*+ (?=\()""")
_SQL_VALUE = expand(
    r"""[(,] \s*+ (?P<value> '(?:[^'\n]|'')*+' | [^\s,()\x1e]*+ (?:\([^()\x1e]{0,200}\))? ) \s*+
        (?P<row_end> \) (?: \s*+ , \s*+ (?=\() )? )?"""
)


class _Table(NamedTuple):
    heading: Span
    form: re.Pattern[bytes]  # of its lines
    separator: re.Pattern[bytes]
    column: int  # the one under the name


def column_spans(data: bytes, names: Iterable[Name]) -> Iterator[Span]:
    read_to: dict[int, int] = {}  # by column, since a row can itself look like a heading
    for name in names:
        if values := _REST_OF_COLUMNS.match(data, name.end):
            yield from _secrets(
                data, _inserted(data, name, values.end()), max(name.needs, Look.WORD)
            )
        elif _AFTER_HEADING.match(data, name.end) and (table := _table_at(data, name)):
            heading, column = table.heading, table.column
            if name.end >= read_to.get(column, 0):
                cells = list(_cells_below(data, table))
                read_to[column] = cells[-1].start if cells else 0
                yield from _secrets(data, cells, _needs(name, data[heading.start : heading.end]))


def _needs(name: Name, heading: bytes) -> Look:
    if _USER_HEADING.search(heading):
        return max(name.needs, Look.WORD)
    return max(name.needs_in_prose, Look.ODD)


def _secrets(data: bytes, cells: Iterable[Span], needs: Look) -> Iterator[Span]:
    for cell in cells:
        value = unquoted(data, cell.start, cell.end)
        if look_of(data[value.start : value.end]) >= needs:
            yield value


def _table_at(data: bytes, name: Name) -> _Table | None:
    """The one whose line of headings holds the name."""
    earliest = max(0, name.start - _WIDEST_HEADING)
    start = data.rfind(b"\n", earliest, name.start) + 1
    if start < earliest or data.find(b"\n", name.end, name.end + _WIDEST_HEADING) < 0:
        return None
    # A row may begin with a number or a sign, so that is a tool's only if the headings have one.
    form = _LINE if _line_at(data, start, _LINE_IN_LISTING).start == start else _LINE_IN_LISTING
    line = _line_at(data, start, form)
    for separator in _SEPARATORS:
        cells = _split(data, line, separator)
        if len(cells) > 1 and all(_HEADING.fullmatch(data, cell.start, cell.end) for cell in cells):
            return _Table(line, form, separator, sum(cell.end < name.end for cell in cells))
    return None


def _cells_below(data: bytes, table: _Table) -> Iterator[Span]:
    line, form, separator, column = table
    width = len(_split(data, line, separator))
    while data.startswith(b"\n", line.end):
        line = _line_at(data, line.end + 1, form)
        if _RULER.fullmatch(data, line.start, line.end):
            continue
        cells = _split(data, line, separator)
        if len(cells) != width:
            return
        yield _trimmed(data, cells[column])


def _line_at(data: bytes, start: int, form: re.Pattern[bytes]) -> Span:
    found = form.match(data, start)
    return Span(*found.span("text")) if found else Span(start, start)


def _split(data: bytes, line: Span, separator: re.Pattern[bytes]) -> list[Span]:
    cells, start = [], line.start
    for found in separator.finditer(data, line.start, line.end):
        cells.append(Span(start, found.start()))
        start = found.end()
    return [*cells, Span(start, line.end)]


def _trimmed(data: bytes, cell: Span) -> Span:
    text = data[cell.start : cell.end]
    bare = text.strip().removeprefix(b"**").removesuffix(b"**")
    start = cell.start + text.find(bare)
    return Span(start, start + len(bare))


def _inserted(data: bytes, name: Name, position: int) -> Iterator[Span]:
    """The strings in the name's column, in each row of the `VALUES` that start at `position`."""
    opening = data.rfind(b"(", max(0, name.start - _WIDEST_HEADING), name.start)
    if opening < 0:
        return
    column, at = data.count(b",", opening, name.start), 0
    while found := _SQL_VALUE.match(data, position):
        if at == column and found["value"].startswith(b"'"):
            yield Span(*found.span("value"))
        at = 0 if found["row_end"] else at + 1
        position = found.end()
