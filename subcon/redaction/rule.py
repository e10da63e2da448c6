"""A row in a table of forms, and the notation of its pattern.

A pattern is a verbose regex that ignores letter case, in which words in capitals stand for the
pieces below. It is never searched for. It is tried only where a name or a trigger was found, and
`NAME` or `HERE` says where in the pattern that place is.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from subcon.redaction.looks import Look, look_of
from subcon.redaction.spans import BOUNDARY, Span

_PIECES = {
    # The secret: a pattern holds one of these five, or its own group named `value`.
    "QUOTED": r"(?P<value> STRING )",
    "ARGUMENT": r"""(?P<value> STRING | [^\s\x1e"'`|&;<>()\\-]
                                         [^\s\x1e"'`]{0,2000}+ (?<![;,]) )""",
    "SPOKEN": r"""[*(]{0,2}+ (?P<value> STRING | (?! [^\s"'`]{2000} ) [^\s\x1e"'`]+? )
                  (?= [.,;:?)*]{0,4} (?: [\s"'`] | \\n | \Z ) )""",
    "LITERAL": r"""(?P<value> STRING | [^\s\x1e"'`,;|<>\\]{1,2000}+ )""",
    "DEFAULT": r"""(?P<value> [^\s\x1e{}]{1,200}+ ) \}""",
    # The rest is context.
    "STRING": r"""(?: \\" [^"\\\n]++ \\" | " (?:[^"\\\n]|\\.)++ "
                    | ' [^'\n]++ ' | ` [^`\n]++ ` )""",
    "QUOTE": r"""(?: \\?["'`] )""",
    "OPERAND": r"(?: STRING | [\w.$%@:/\\-]{1,100}+ )",
    "MARKUP": r"""(?: (?: [*`"] | '(?!s\b) ){0,3}+ )""",
    "BLANK": r"(?: [ \t]++ (?: \\\n GUTTER )?+ )",
    "PAD": r"(?: [ \t]*+ )",
    # What tools print before a line: its file and number, a diff's sign, a bullet, an indent.
    "GUTTER": r"(?: NUMBERING?+ [ \t+>-]{0,80}+ )",
    "NUMBERING": r"""(?: [\w./-]{1,80}+ :\d++: | [ ]*+ \d++ (?:\t|\xe2\x86\x92|:(?!\d)) )""",
    "BREAK": r"(?: PAD (?: (?:\n|\\n) GUTTER )?+ )",
    "END": r"(?= PAD (?: $ | \# | \\n | QUOTE ) )",
    "OPTIONS": r"(?: (?= [ \t] ) (?: \\\n | (?! [ ](?:\||&&) | ;[ ] ) [^\n] )*? (?<= \s ) )",
}
_PIECE = re.compile(rf"\b(?:{'|'.join(_PIECES)})\b")
_ANCHOR = re.compile(r"\b(?:NAME|HERE)\b")
# How far back a pattern can see. Bounding it keeps the time linear.
_REACH = 240


def expand(pattern: str) -> re.Pattern[bytes]:
    while _PIECE.search(pattern):
        pattern = _PIECE.sub(lambda piece: _PIECES[piece[0]], pattern)
    return re.compile(pattern.encode(), re.VERBOSE | re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Rule:
    example: str  # § stands for the secret, and the tests try every example
    pattern: str
    needs: Look = Look.PHRASE
    is_loose: bool = False  # so common in prose that a vague name is not enough
    is_flag: bool = False  # the name must start with a dash

    def secret_at(self, data: bytes, start: int, end: int, needs: Look) -> Span | None:
        """The secret, if the pattern fits around `data[start:end]`."""
        if not (after := self.after.match(data, end)):
            return None
        needs = max(needs, self.needs)
        if "value" not in self.after.groupindex:
            before = self._match_before(data, start)
            return _value_of(before, needs) if before else None
        span = _value_of(after, needs)
        return span if span and (not self._before or self._match_before(data, start)) else None

    @cached_property
    def after(self) -> re.Pattern[bytes]:
        return expand(_ANCHOR.split(self.pattern)[1])

    @cached_property
    def _before(self) -> re.Pattern[bytes] | None:
        pattern = _ANCHOR.split(self.pattern)[0]
        return expand(pattern + r"\Z") if pattern.strip() else None

    def _match_before(self, data: bytes, position: int) -> re.Match[bytes] | None:
        earliest = max(0, position - _REACH)
        if (boundary := data.rfind(BOUNDARY, earliest, position)) >= 0:
            earliest = boundary + len(BOUNDARY)
        return self._before.search(data, earliest, position) if self._before else None


def _value_of(found: re.Match[bytes], needs: Look) -> Span | None:
    span = unquoted(found.string, *found.span("value"))
    return span if look_of(found.string[span.start : span.end]) >= needs else None


def unquoted(data: bytes, start: int, end: int) -> Span:
    for quote in (b'\\"', b'"', b"'", b"`"):
        if data.startswith(quote, start, end) and data.endswith(quote, start + 1, end):
            return Span(start + len(quote), end - len(quote))
    return Span(start, end)
