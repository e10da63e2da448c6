"""From raw messages to the ones that are stored and sent: redacted first, and only then cut."""

from collections.abc import Sequence

from subcon.markup import clean, keep_ends, keep_start, one_line
from subcon.redaction.redact import redact_all
from subcon.transcript.tool_calls import FILE_TOOLS
from subcon.values import Kind, Message

# Prose is absent: the journal keeps all of it.
_LIMITS: dict[Kind, int] = {
    "thinking": 500,
    "call": 100,
    "result": 1500,
    "error": 1500,
    "notice": 500,
    "title": 200,
    "todos": 4000,
}
_LONGEST_PATH = 1000


def finish(messages: Sequence[Message], *, redacted: bool = True) -> list[Message]:
    raw = [message.text for message in messages]
    texts = redact_all(raw) if redacted else map(clean, raw)
    return [
        Message(entry, position, time, kind, _cut(kind, tool, text), _tool_name(tool))
        for (entry, position, time, kind, _, tool), text in zip(messages, texts, strict=True)
    ]


def characters_in(messages: Sequence[Message]) -> int:
    return sum([len(message.text) for message in messages])


def _cut(kind: Kind, tool: str, text: str) -> str:
    limit = _LONGEST_PATH if kind == "call" and tool in FILE_TOOLS else _LIMITS.get(kind)
    if limit is None:
        return text
    return keep_ends(text, limit) if kind == "error" else keep_start(text, limit)


def _tool_name(tool: str) -> str:
    return tool if len(tool) < 100 and (not tool or tool.isidentifier()) else one_line(tool, 100)
