"""What was recalled, as the element that Claude reads."""

import time
from collections.abc import Sequence

from subcon.core.recall.for_prompt import Recalled
from subcon.core.recall.quoting import lines_of, plain
from subcon.core.recall.references import abbreviated, reference
from subcon.core.recall.selection import Quote
from subcon.core.whisper.elements import Recollection
from subcon.markup import escape, one_line, quote
from subcon.store.passages import Address
from subcon.store.pins import Pin
from subcon.values import PROSE

CHARACTERS = 1900  # with the line that frames a hook's output, under 2,000
_PINNED_CHARACTERS = 1400
_TITLE_CHARACTERS = 80
_GLIMPSE_CHARACTERS = 160


def recollection(recalled: Recalled, program: str) -> Recollection:
    """As many of the quotes as fit, each of them whole."""
    pinned = _pinned(recalled.pins)
    intro = (
        "From earlier sessions." if recalled.is_sure else "Earlier sessions that may be related."
    )
    how = f"For more, run `{escape(program)} recall WORDS` or `recall --at REF`."
    opening = "<subcon_recall>\n" + pinned + f"{intro} {how}\n" * bool(recalled.quotes)
    closing = "</subcon_recall>"
    render = _excerpt if recalled.is_sure else _pointer
    room = CHARACTERS - len(opening) - len(closing)
    groups: dict[int, list[Quote]] = {}
    parts: dict[int, str] = {}
    for item in recalled.quotes:
        id = item.session.id
        group = [*groups.get(id, ()), item]
        part = render(group)
        if (growth := len(part) - len(parts.get(id, ""))) <= room:
            groups[id], parts[id], room = group, part, room - growth
    if not (groups or pinned):
        return Recollection(silence=recalled.silence or "the best match is too long to quote")

    quoted = [item.passage.address for group in groups.values() for item in group]
    # A revision goes before what it revises.
    order = sorted(groups, key=lambda id: groups[id][0].revises is None)
    titles = [one_line(s.title or s.name, 50) for s in (groups[id][0].session for id in order)]
    return Recollection(
        "".join((opening, *(parts[id] for id in order), closing)),
        f"recalled: {'; '.join(['what you pinned'] * bool(pinned) + titles)}",
        # A pointer is noted as the session alone, so its passages can still be quoted later.
        quoted if recalled.is_sure else [Address(id, -1, -1) for id in groups],
    )


def _pinned(pins: Sequence[Pin]) -> str:
    """As many as fit. They come before the history, and may leave it no room."""
    lines = ""
    for pin in pins:
        if len(lines + (line := f"{escape(pin.text)}\n")) <= _PINNED_CHARACTERS:
            lines += line
    note = "The user pinned this. Where the history differs, this holds."
    return lines and f"<pinned>\n{note}\n{lines}</pinned>\n"


def _excerpt(quotes: Sequence[Quote]) -> str:
    first = quotes[0]
    said = lines_of((item.passage for item in quotes), first.session.client)
    title = one_line(first.session.title, _TITLE_CHARACTERS)
    lines = [f"About: {title}"] if title and title.rstrip("…") not in said[0] else []
    if first.revises:
        lines.append(f"Newer than {abbreviated(first.revises.name)}; if they differ, this holds.")
    body = "".join(f"{escape(line)}\n" for line in (*lines, *said))
    return f"<excerpt {_attributes(first)}>\n{body}</excerpt>\n"


def _pointer(quotes: Sequence[Quote]) -> str:
    passage, session, _ = quotes[0]
    line = one_line(session.title, _TITLE_CHARACTERS)
    if passage.kind in PROSE and line.rstrip("…") not in (text := plain(passage)):
        line += f" — {one_line(text, _GLIMPSE_CHARACTERS)}"
    return f"<pointer {_attributes(quotes[0])}>{escape(line)}</pointer>\n"


def _attributes(item: Quote) -> str:
    date = time.strftime("%Y-%m-%d", time.localtime(item.passage.time or item.session.updated))
    place = reference(abbreviated(item.session.name), item.passage.message, item.passage.offset)
    name, client = quote(item.session.name), quote(item.session.client)
    return f'session={name} client={client} date="{date}" ref={quote(place)}'
