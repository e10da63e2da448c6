"""A value that is assigned to a name: `DB_PASSWORD=…`, `"token": "…"`, `<password>…</password>`."""

import re
from collections.abc import Iterable, Iterator

from subcon.redaction.expressions import is_code, is_variable_setting
from subcon.redaction.looks import Look, look_of, words_in
from subcon.redaction.names import Name
from subcon.redaction.rule import expand
from subcon.redaction.spans import Span

_OPERATOR = re.compile(
    rb"""(?: \\?["'`]? \]? (?::[ ]?[\w\[\]|]{1,30}+(?=[ ]?=[ ]?["']))? [ \t]{0,40}
             (?: => | := | (?:\?\??|\|\|)= | =(?![=~]) | :(?![:?+-]|\d+:) )
           | >(?=[^<>\s]{1,200}</)
         ) [ \t]{0,40}""",
    re.VERBOSE,
)
_VALUE = expand(
    r"""\\"(?P<escaped>[^"\\\n]++)
      | [bru]?(?:"{3}|'{3})\s*+(?P<triple>[^"'\n\x1e]++)
      | [bru]?"(?P<double>(?:[^"\\\n]|\\.)*+)
      | [bru]?'(?P<single>[^'\n]*+)
      | `(?P<ticked>[^`\n]++)`
      | [|>][+-]?\n GUTTER (?<=[ ]) (?P<block>[^\s\x1e]++)
      | (?P<bare>(?:[^\s"'`\\<\x1e&;,] | \\(?![n"]) | <(?!/)
                  | [&;,] (?! [\w-]{1,40}= | (?:user|initial|data)[ ]\w+= ))++)"""
)
# In a variable, what looks like the next argument of a URL is more of the value.
_MORE_OF_VARIABLE = re.compile(rb"""[^\s"'`\\<\x1e]{0,200}""")
_REST_OF_LINE = re.compile(rb"[^\n#]{0,200}")
_MORE_WORDS = re.compile(rb"(?: [\w!@$%^&*+-]+){1,4}(?=[ \t]*(?:#|\n|\Z))")
_STARTS_LINE = expand(r"^ GUTTER \Z")
_LONG_VALUE = 500


def assignment_spans(data: bytes, names: Iterable[Name]) -> Iterator[Span]:
    covered = 0
    for name in names:
        if name.end <= covered or not (operator := _OPERATOR.match(data, name.end)):
            continue
        value = _VALUE.match(data, operator.end())
        if not value or data.endswith(b":param ", 0, name.start):
            continue
        if span := _secret_in(data, name, value):
            covered = span.end
            yield span
        elif value.end() - value.start() > _LONG_VALUE:
            covered = value.end()  # reading it again for each name in it would be quadratic


def _secret_in(data: bytes, name: Name, found: re.Match[bytes]) -> Span | None:
    form = found.lastgroup or 0
    label, value, start = data[name.start : found.start()], found[form], found.start(form)
    if form == "bare":
        if is_variable_setting(label):
            value += _following(_MORE_OF_VARIABLE, data, found.end())
        value = value.rstrip(b",;")
    look = look_of(value)
    if look < name.needs or (look < Look.ODD and words_in(value) == words_in(label)):
        return None
    span = Span(start, start + len(value))
    if form != "bare" or label.endswith(b">"):
        return span
    rest = _following(_REST_OF_LINE, data, span.end)
    if is_code(label, value, rest):
        return None
    if label.rstrip().endswith(b":") and look < Look.ODD and re.match(rb" \S", rest):
        return _passphrase(data, name, span)
    return span if b"{" in value else Span(start, start + len(value.rstrip(b"}")))


def _passphrase(data: bytes, name: Name, first_word: Span) -> Span | None:
    """Plain words after a colon are prose, unless they fill a line as a setting does."""
    words = _MORE_WORDS.match(data, first_word.end)
    if not words or look_of(data[first_word.start : words.end()]) < name.needs:
        return None
    is_setting = _STARTS_LINE.search(data, max(0, name.start - 60), name.start)
    if is_setting and name.is_explicit and not data[name.start : name.end].istitle():
        return Span(first_word.start, words.end())
    return None


def _following(pattern: re.Pattern[bytes], data: bytes, position: int) -> bytes:
    found = pattern.match(data, position)
    return found[0] if found else b""
