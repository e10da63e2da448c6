"""A session's passages as lines to read."""

from collections.abc import Iterable
from functools import lru_cache

from subcon.clients.glance import SPEAKERS
from subcon.store.passages import Passage
from subcon.values import Kind

_SPEAKERS: dict[Kind, str] = {
    "prompt": "User",
    "answer": "User",
    "plan": "Plan",
    "report": "Subagent",
}


def lines_of(passages: Iterable[Passage], client: str) -> list[str]:
    """A line for each message, in the order in which they were said. Gaps are marked."""
    lines: list[str] = []
    last = None
    for passage in sorted(passages, key=lambda passage: passage.number):
        text = plain(passage)
        if last and last.message == passage.message:
            lines[-1] += f" {text}" if passage.number == last.number + 1 else f" … {text}"
        else:
            lines.append(f"{_label(passage, client)}{text}")
        last = passage
    return lines


@lru_cache(maxsize=256)  # fitting an excerpt to its size renders it again and again
def plain(passage: Passage) -> str:
    """On one line, without the marks that only lay it out."""
    if passage.is_code:
        return " ".join(passage.text.split())
    lines = [line for line in passage.text.splitlines() if line.strip("|-: ")]
    lines = [
        f"{line.lstrip('# ').rstrip(':')}:" if line.startswith("##") else line for line in lines
    ]
    parts = " ".join(" ".join(lines).split()).split("**")
    # In `**kwargs` and `src/**` the stars are not emphasis.
    is_emphasis = len(parts) % 2 and all(bold == bold.strip(" /") for bold in parts[1::2])
    return ("" if is_emphasis else "**").join(parts)


def _label(passage: Passage, client: str) -> str:
    speaker = SPEAKERS[client] if passage.kind == "reply" else _SPEAKERS.get(passage.kind, "")
    if passage.is_undone:
        speaker = f"{speaker} (undone)".strip()
    return f"{speaker}: " if speaker else ""
