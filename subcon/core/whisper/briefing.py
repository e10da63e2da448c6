"""Where a project's last sessions left off, for the start of the next."""

import re
import time
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from subcon.core.invocation import program
from subcon.core.recall.common_words import is_small_talk
from subcon.markup import escape, one_line, quote
from subcon.store import journal, sessions
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.values import Message

CHARACTERS = 2000
_SESSIONS = 3
_LAST_MESSAGES = 1500
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NOTES = {
    "guidance": "Guidance",
    "user_preferences": "The user's preferences",
    "project_context": "About the project",
    "pending_items": "Left open",
}


def briefing(store: Store, root: str, current: str, notes: Mapping[str, str]) -> str:
    """`notes` are the agent's blocks that concern this project."""
    opening = "<subcon_briefing>\n"
    closing = f'To look up earlier sessions: {escape(program())} search "words"\n</subcon_briefing>'
    room = CHARACTERS - len(opening) - len(closing)
    earlier = [s for s in sessions.latest(store, root, _SESSIONS + 1) if s.name != current]
    parts = _note_lines(notes, room // 2 if earlier else room)
    room -= sum(map(len, parts))
    for number, session in enumerate(earlier[:_SESSIONS]):
        messages = journal.recent(store, session, (*_EDITING_TOOLS, "TaskCreate"), _LAST_MESSAGES)
        for width in (300, 160, 70) if number == 0 else (160, 70):
            if len(part := _recap(session, messages, width)) <= room:
                parts.append(part)
                room -= len(part)
                break
    return "".join((opening, *parts, closing)) if parts else ""


def _note_lines(notes: Mapping[str, str], room: int) -> list[str]:
    filled = [label for label in _NOTES if notes.get(label, "").strip()]
    lines = []
    for number, label in enumerate(filled):
        shares = 2 if label == "guidance" else 1  # it is written to be read here
        allowed = width = room * shares // (len(filled) - number + shares - 1)
        while len(line := _line(_NOTES[label], notes[label], width)) > allowed and width > 20:
            width = min(width, len(line)) * 9 // 10
        lines.append(line)
        room -= len(line)
    return lines


def _recap(session: Session, messages: Sequence[Message], width: int) -> str:
    fields = {
        "About": session.title,
        "Changed": _listed(_changed_files(session, messages), ", ", width),
        "Still to do": _listed(_open_todos(messages), "; ", width),
        "Last asked": _last_request(session, messages),
        "Ended": _ending(messages),
    }
    lines = "".join(_line(name, text, width) for name, text in fields.items() if text)
    date = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.updated))
    return f'<session id={quote(session.name)} date="{date}">\n{lines}</session>\n'


def _line(name: str, text: str, width: int) -> str:
    return f"{name}: {escape(one_line(text, width))}\n"


def _listed(items: Sequence[str], separator: str, width: int) -> str:
    """As many whole items as fit, and a count of the rest."""
    shown = min(len(items), 20)
    while shown > 1 and len(separator.join(items[:shown])) > width - len(" and 999 more"):
        shown -= 1
    rest = f" and {len(items) - shown} more" if shown < len(items) else ""
    return separator.join(items[:shown]) + rest


def _changed_files(session: Session, messages: Sequence[Message]) -> list[str]:
    """Newest first and the project's own first, without edits that failed or were refused."""
    edits: list[str] = []
    for message in messages:
        if message.tool in _EDITING_TOOLS and message.kind == "call":
            edits.append(message.text)
        elif message.tool in _EDITING_TOOLS and message.kind == "error" and edits:
            edits.pop()
    inside = str(PurePath(session.folder, "_"))[:-1]
    paths = sorted(dict.fromkeys(reversed(edits)), key=lambda path: not path.startswith(inside))
    return [path.removeprefix(inside) for path in paths]


def _open_todos(messages: Sequence[Message]) -> list[str]:
    """Claude Code keeps to-dos either as one list that it rewrites, or as numbered tasks."""
    listed: list[str] = []
    tasks: dict[str, str] = {}
    for message in messages:
        if message.kind == "todos":
            listed = message.text.splitlines()
        elif message.tool == "TaskCreate" and message.kind == "result":
            if created := re.match(r"Task #(\w+) created[^:]*: (.+)", message.text):
                tasks[created[1]] = created[2]
        elif message.kind == "task-closed":
            tasks.pop(message.text, None)
    return [*listed, *tasks.values()]


def _last_request(session: Session, messages: Sequence[Message]) -> str:
    topics = (journal.topic_of(message) for message in reversed(messages))
    last = next((topic for topic in topics if topic and not is_small_talk(topic)), "")
    return "" if last == session.title else last


def _ending(messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        is_cut_off = message.text.startswith(("[Request interrupted", "API Error"))
        if message.kind == "reply" or (message.kind == "notice" and is_cut_off):
            return message.text
        if journal.topic_of(message):
            return "before the last prompt was answered"
    return ""
