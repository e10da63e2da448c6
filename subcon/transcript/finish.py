"""From raw messages to the ones that are stored and sent: redacted first, and only then cut."""

from collections.abc import Sequence
from functools import lru_cache

from subcon.markup import clean, keep_ends, keep_start, one_line
from subcon.redaction.redact import redact_all
from subcon.values import Kind, Message

# Prose is absent: the journal keeps all of it.
_LIMITS: dict[Kind, int] = {
    "thinking": 500,
    "call": 100,
    "result": 1500,
    "error": 1500,
    "event": 500,
    "cutoff": 500,
    "title": 200,
    "name": 200,
    "todos": 4000,
    "task": 500,
}
_LONGEST_PATH = 1000


def finish(messages: Sequence[Message], *, redacted: bool = True) -> list[Message]:
    paths = list({path for message in messages for path in message.files})
    raw = [message.text for message in messages] + paths
    texts = redact_all(raw) if redacted else list(map(clean, raw))
    safe = dict(zip(paths, texts[len(messages) :], strict=True))
    return [
        Message(
            *(m.entry, m.position, m.time, m.kind, _cut(m, text), _label(m.tool), m.call[:100]),
            m.files and tuple([safe[path][:_LONGEST_PATH] for path in m.files]),
            m.commits,
            _label(m.branch),
        )
        for m, text in zip(messages, texts, strict=False)
    ]


def _cut(message: Message, text: str) -> str:
    limit = _LONGEST_PATH if message.files else _LIMITS.get(message.kind)
    if limit is None:
        return text
    return keep_ends(text, limit) if message.kind == "error" else keep_start(text, limit)


@lru_cache(maxsize=256)
def _label(name: str) -> str:
    return one_line(name)
