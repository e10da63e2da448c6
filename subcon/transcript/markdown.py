"""A session as a conversation to read, without the tool noise."""

from collections import Counter
from collections.abc import Iterable, Iterator

from subcon.values import Kind, Message

_HEADINGS: dict[Kind, str] = {
    "prompt": "User",
    "answer": "User",
    "command": "User",
    "reply": "Assistant",
    "plan": "Approved plan",
    "report": "Subagent's report",
}
_REMARKS: dict[Kind, str] = {
    "cutoff": "The turn was cut off.",
    "rewind": "The user rewound the session, which undid the last of the above.",
    "compaction": "The conversation was compacted.",
}


def as_markdown(messages: Iterable[Message]) -> Iterator[str]:
    """Pieces that can each be rendered alone."""
    speaker, tools = "", Counter[str]()
    for message in messages:
        if message.kind in ("call", "edit"):
            tools[message.tool] += 1
        heading = _HEADINGS.get(message.kind)
        if tools and (heading or message.kind in _REMARKS):
            yield _tally(tools)
        if heading:
            yield f"## {heading}\n\n" * (heading != speaker) + _closed(message.text.strip())
            speaker = heading
        elif message.kind in _REMARKS:
            yield f"*{_REMARKS[message.kind]}*\n\n"
    if tools:
        yield _tally(tools)


def _tally(tools: Counter[str]) -> str:
    """Says how many calls of each tool there were, and starts the count again."""
    counts = ", ".join(f"{number} {tool}" for tool, number in tools.most_common())
    tools.clear()
    return f"*({counts})*\n\n"


def _closed(text: str) -> str:
    """A code block that is left open would swallow the rest of the conversation."""
    fences = sum(line.lstrip().startswith("```") for line in text.split("\n"))
    return text + "\n```" * (fences % 2) + "\n\n"
