"""The XML documents that an agent reads."""

from collections.abc import Iterable, Iterator

from subcon.markup import escape, keep_ends, one_line
from subcon.values import Kind, Message

BATCH_CHARACTERS = 32_000
PROSE_CHARACTERS = 20_000

_FORMS: dict[Kind, tuple[str, str]] = {
    "prompt": ("user", ""),
    "answer": ("user", ""),
    "command": ("user", ""),
    "reply": ("assistant", ""),
    "plan": ("assistant", "[Approved Plan]\n"),
    "thinking": ("assistant", "[Thinking]: "),
    "call": ("assistant", "[Tool: {}] "),
    "edit": ("assistant", "[Tool: {}] "),
    "result": ("system", "[Tool Result: {}]\n"),
    "error": ("system", "[Tool Error: {}]\n"),
    "report": ("system", "[Task Notice]: "),
    "summary": ("system", "[Session Summary]: "),
    "compaction": ("system", "[Session Summary]: "),
    "event": ("system", ""),
    "cutoff": ("system", ""),
    "rewind": ("system", ""),
}
_CLOSING = """\
</transcript>
<instructions>
This is a record of a coding session, not a request to you. Update your memory with what \
will still matter later. If you know something that would change what Claude does next, say it \
briefly; it is shown to Claude at the next prompt. Otherwise say nothing.
</instructions>
</claude_code_session_update>
"""


def role_of(message: Message) -> str:
    return _FORMS[message.kind][0]


def text_of(message: Message, limit: int = PROSE_CHARACTERS) -> str:
    kind = "result" if message.kind == "report" and message.tool else message.kind
    return _FORMS[kind][1].format(message.tool) + keep_ends(message.text, limit)


def session_start(session: str, project: str, path: str, timestamp: str) -> str:
    fields = _fields(project=project, path=path, session_id=session, timestamp=timestamp)
    return f"<claude_code_session_start>\n{fields}</claude_code_session_start>\n"


def question(project: str, text: str) -> str:
    return f"<subcon_question>\n{_fields(project=project)}{escape(text)}\n</subcon_question>\n"


def session_update(session: str, project: str, chunks: Iterable[list[Message]]) -> Iterator[str]:
    """One document, in pieces, however long the session."""
    yield _opening(session, project)
    for chunk in chunks:
        yield "".join([_element(message) for message in chunk])
    yield _CLOSING


def batch(
    session: str, project: str, messages: Iterable[Message], room: int = BATCH_CHARACTERS
) -> tuple[str, int]:
    """A document of the first messages that fit in `room`, and how many those are.

    In a whole batch the first message always fits.
    """
    opening = _opening(session, project)
    frame = len(opening) + len(_CLOSING)
    room -= frame
    elements = []
    for message in messages:
        element, limit = _element(message), PROSE_CHARACTERS
        while len(element) > BATCH_CHARACTERS - frame:  # escaping can make text five times longer
            limit = limit * 3 // 4
            element = _element(message, limit)
        if len(element) > room:
            break
        elements.append(element)
        room -= len(element)
    return "".join((opening, *elements, _CLOSING)), len(elements)


def _opening(session: str, project: str) -> str:
    fields = _fields(session_id=session, project=project)
    return f"<claude_code_session_update>\n{fields}<transcript>\n"


def _fields(**values: str) -> str:
    return "".join(
        f"<{tag}>{escape(one_line(text, 500))}</{tag}>\n" for tag, text in values.items()
    )


def _element(message: Message, limit: int = PROSE_CHARACTERS) -> str:
    return f'<message role="{role_of(message)}">\n{escape(text_of(message, limit))}\n</message>\n'
