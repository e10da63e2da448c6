"""Cutting a message into passages that can be read alone."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

CHARACTERS = 300  # a passage takes no further line or sentence that would make it longer
_LONGEST_SENTENCE = 2 * CHARACTERS
_SHORT_CODE = 160  # a command or a signature, which belongs to the sentence before it
_HEADING_CHARACTERS = 80

_Shape = Literal["heading", "paragraph", "line", "code"]
# How full a passage must be to end before a unit of each shape.
_ENOUGH: dict[_Shape, float] = {"heading": 0.3, "paragraph": 0.6, "line": 1, "code": 1}


class Span(NamedTuple):
    start: int
    stop: int
    heading: str
    is_code: bool


# A line, a sentence of a long line, or a piece of a code block.
_Unit = tuple[int, int, _Shape]


def cut(text: str) -> list[Span]:
    """Passages end at headings, paragraphs, list items or sentences, in that order of choice."""
    if len(text) <= _SHORT_CODE or (len(text) <= CHARACTERS and "```" not in text):
        return [Span(0, len(text), "", is_code=False)]
    spans: list[Span] = []
    heading, leads_on = "", False
    for unit in _units(text):
        start, stop, shape = unit
        if shape == "heading":
            heading = text[start:stop].strip("#*: ")[:_HEADING_CHARACTERS]
        if spans and _belongs(spans[-1], unit, leads_on):
            spans[-1] = Span(spans[-1].start, stop, spans[-1].heading, is_code=False)
        else:
            spans.append(Span(start, stop, heading, shape == "code"))
        # A heading, a colon or the head of a table is nothing without what follows it.
        leads_on = shape == "heading" or text.endswith((":", "-|"), start, stop)
    return spans


def _belongs(span: Span, unit: _Unit, leads_on: bool) -> bool:
    _, stop, shape = unit
    if span.is_code or shape == "code":
        return False
    if leads_on and shape != "heading":
        return stop - span.start <= _LONGEST_SENTENCE
    is_enough = span.stop - span.start > _ENOUGH[shape] * CHARACTERS
    return not is_enough and stop - span.start <= CHARACTERS


def _units(text: str) -> Iterator[_Unit]:
    end = 0
    # A fenced block, which may be left open, or else a line without its margins.
    for found in re.finditer(r"(```[^`\n]*\n(?s:.*?)(?:\n[ \t]*```|\Z))|\S(?:.*\S)?", text):
        start, stop = found.span()
        if found[1]:
            shape: _Shape = "code" if stop - start > _SHORT_CODE else "line"
            yield from ((*piece, shape) for piece in _pieces(text, start, stop, "\n"))
        elif found[0][0] in "#*" and re.fullmatch(r"#+ .{,200}|\*\*[^*]{,80}\*\*:?", found[0]):
            yield start, stop, "heading"
        else:
            shape = "paragraph" if text.count("\n", end, start) > 1 else "line"
            is_long = stop - start > CHARACTERS
            for sentence in _sentences(text, start, stop) if is_long else [(start, stop)]:
                yield *sentence, shape
                shape = "line"
        end = stop


def _sentences(text: str, start: int, stop: int) -> Iterator[tuple[int, int]]:
    ends = re.compile(r"[.!?](?<!\d\.)\s+|[\u3002\uff01\uff1f]")
    for end in ends.finditer(text, start, stop - 1):
        yield from _pieces(text, start, end.start() + 1, " ")
        start = end.end()
    yield from _pieces(text, start, stop, " ")


def _pieces(text: str, start: int, stop: int, separator: str) -> Iterator[tuple[int, int]]:
    """What has no better place to end is cut at a separator, or failing that anywhere."""
    while stop - start > _LONGEST_SENTENCE:
        earliest, latest = start + CHARACTERS // 2, start + CHARACTERS * 3 // 2
        ends = (text.rfind(mark, earliest, latest) for mark in (separator, " ", ","))
        end = next((end + 1 for end in ends if end >= 0), latest)
        yield start, end
        start = end
    yield start, stop
