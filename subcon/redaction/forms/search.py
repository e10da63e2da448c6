"""Trying the tables of forms on a text.

A `NAMED` rule is tried at each name of a secret. A `TRIGGERED` rule is tried where its trigger is
found in the lower-case text. Each distinct trigger costs a pass over all text, so rules share
them.
"""

import re
from collections.abc import Iterable, Iterator

from subcon.redaction.forms import code, commands, configs, connections, fields, prose
from subcon.redaction.looks import Look
from subcon.redaction.names import Name
from subcon.redaction.rule import Rule
from subcon.redaction.spans import Span
from subcon.redaction.triggers import matches

NAMED = (
    *prose.NAMED,
    *fields.NAMED,
    *code.NAMED,
    *commands.NAMED,
    *configs.NAMED,
    *connections.NAMED,
)
TRIGGERED: dict[bytes, list[Rule]] = {}
for _table in (prose, code, commands, configs, connections):
    for _trigger, _rules in _table.TRIGGERED.items():
        TRIGGERED.setdefault(_trigger, []).extend(_rules)

# Most vague names are plain English. Trying the rules on all of them would double the time.
_ODD_WORD = re.compile(rb"[0-9@!$](?:(?<=[A-Za-z].)|[A-Za-z]\w)")


def named_spans(data: bytes, names: Iterable[Name]) -> Iterator[Span]:
    for name in names:
        is_vague = not name.is_explicit and name.needs >= Look.COMPOUND
        if is_vague and not _ODD_WORD.search(data, max(0, name.start - 40), name.end + 100):
            continue
        is_flag = data.startswith(b"-", name.start)
        for rule in NAMED:
            if (is_flag or not rule.is_flag) and rule.after.match(data, name.end):
                needs = name.needs_in_prose if rule.is_loose else name.needs
                if span := rule.secret_at(data, name.start, name.end, needs):
                    yield span


def triggered_spans(data: bytes, lowered: bytes) -> Iterator[Span]:
    for trigger, rules in TRIGGERED.items():
        for place, _ in matches(trigger, lowered):
            for rule in rules:
                if span := rule.secret_at(data, place, place, rule.needs):
                    yield span
