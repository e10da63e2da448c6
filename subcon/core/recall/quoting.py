"""A session's passages as lines to read."""

from collections.abc import Iterable

from subcon.store.passages import Passage
from subcon.values import Kind

_SPEAKERS: dict[Kind, str] = {
    "prompt": "User",
    "answer": "User",
    "reply": "Claude",
    "plan": "Plan",
    "report": "Subagent",
}


def lines_of(passages: Iterable[Passage]) -> list[str]:
    """A line for each message, in the order in which they were said. Gaps are marked."""
    lines: list[str] = []
    last = None
    for passage in sorted(passages, key=lambda passage: passage.number):
        text = " ".join(
            passage.text.replace("**", "").split() if not passage.is_code else passage.text.split()
        )
        if last and last.message == passage.message:
            lines[-1] += f" {text}" if passage.number == last.number + 1 else f" … {text}"
        else:
            lines.append(f"{_label(passage)}{text}")
        last = passage
    return lines


def _label(passage: Passage) -> str:
    speaker = _SPEAKERS.get(passage.kind, "")
    if passage.is_undone:
        speaker = f"{speaker} (undone)".strip()
    return f"{speaker}: " if speaker else ""
