"""Choosing the words of a session that are worth quoting."""

import re
from collections.abc import Collection, Sequence

from subcon.store.journal import Said
from subcon.store.words import PASSAGE_CHARACTERS

_FOLLOW_UP_CHARACTERS = 250
_MOST_TURNS = 5
_SHORTEST_QUOTE = 90
_DECISION_CUES = (
    "decid",
    "agree",
    "settle",
    "instead",
    "because",
    "must",
    "never",
    "always",
    "now ",
)


def thread(said: Sequence[Said], hit: Said, roots: Collection[str]) -> list[Said]:
    """The messages that tell a matched exchange and how it came out, most telling first.

    A first answer is often wrong and corrected a turn or two later, so the thread runs on through
    prompts that are short or stay on the topic.
    """
    turns: list[list[Said]] = []
    for message in said:
        if message.kind == "prompt" or not turns:
            turns.append([])
        if message.kind not in ("title", "name"):
            turns[-1].append(message)
    start = next((number for number, turn in enumerate(turns) if hit in turn), 0)
    kept = [turn for turn in turns[start : start + 1] if turn]
    for turn in filter(None, turns[start + 1 : start + _MOST_TURNS]):
        prompt = turn[0].text
        if len(prompt) > _FOLLOW_UP_CHARACTERS and not _count(prompt, roots):
            break
        kept.append(turn)
    prompts = [turn[0] for turn in kept if turn[0].kind == "prompt"]
    # A reply that ends in a colon only announces a tool call.
    lasts = (turn[-1] for turn in reversed(kept))
    endings = [last for last in lasts if last.kind == "reply" and not last.text.endswith(":")]
    first = [hit] if hit.kind != "title" else []
    return list(dict.fromkeys([*first, *endings[:1], *reversed(prompts), *endings[1:]]))


def quotes(
    messages: Sequence[Said], passage: int, roots: Collection[str], room: int
) -> list[tuple[Said, str]]:
    """Quote as many of the messages as fit, in the order in which they were said."""
    quoted = []
    for rank, message in enumerate(messages):
        share = min(room, max(_SHORTEST_QUOTE * 2, room // 3 if rank < len(messages) - 1 else room))
        if share < min(_SHORTEST_QUOTE, len(message.text)):
            continue
        quote = _quote(message, near(message, passage) if rank == 0 else message.text, roots, share)
        quoted.append((message, quote))
        room -= len(quote) + len("\nClaude: ")
    return sorted(quoted, key=lambda pair: pair[0].passage)


def _quote(message: Said, part: str, roots: Collection[str], room: int) -> str:
    request, _, rest = message.text.strip().partition("\n")
    if message.kind != "prompt" or len(rest) < room:
        return condense(part, roots, room)
    # A long prompt says what it wants in its first line, and the rest is mostly pasted.
    opening = condense(request, roots, room * 2 // 3) + " … "
    return opening + condense(part.replace(request, ""), roots, room - len(opening))


def near(message: Said, passage: int) -> str:
    """The part of a long message around one of its passages."""
    # Passages end at a space, so each is a little longer than its nominal size.
    middle = (passage - message.passage) * (PASSAGE_CHARACTERS + 4)
    return message.text[max(0, middle - 2 * PASSAGE_CHARACTERS) : middle + 4 * PASSAGE_CHARACTERS]


def condense(text: str, roots: Collection[str], room: int) -> str:
    """A text on one line: whole if it fits, else its sentences that match or decide."""
    sentences = [
        " ".join(part.split()) for part in re.split(r"(?<=[^\d][.!?。])\s+|\\?\n", text[:6000])
    ]
    sentences = [sentence for sentence in sentences if sentence.strip("`")]
    if len(whole := " ".join(sentences)) <= room:
        return whole

    def worth(number: int) -> float:
        sentence = sentences[number]
        return _count(sentence, roots) + _count(sentence, _DECISION_CUES) + 2 / (1 + number)

    ranked = sorted(range(len(sentences)), key=worth, reverse=True)
    if len(sentences[ranked[0]]) > room:
        return window(sentences[ranked[0]], roots, room)
    chosen = []
    for number in ranked:
        if (cost := len(sentences[number]) + len(" … ")) <= room + len(" … "):
            chosen.append(number)
            room -= cost
    return "".join(
        ("" if number == min(chosen) else " " if number - 1 in chosen else " … ")
        + sentences[number]
        for number in sorted(chosen)
    )


def window(line: str, roots: Collection[str], room: int) -> str:
    """The stretch of a line that holds the most roots."""
    if len(line) <= room:
        return line
    lowered, inner = line.lower(), room - 2
    starts = [max(0, at - room // 5) for root in roots if (at := lowered.find(root)) >= 0]
    start = max(sorted(starts), key=lambda at: _count(line[at : at + inner], roots), default=0)
    if start:
        start = line.find(" ", start, start + room // 5) + 1 or start
    text = line[start : start + inner]
    if start + inner < len(line):
        text = (text.rpartition(" ")[0] if " " in text[-20:] else text) + "…"
    return ("…" if start else "") + text


def _count(text: str, roots: Collection[str]) -> int:
    lowered = text.lower()
    return sum([root in lowered for root in roots])
