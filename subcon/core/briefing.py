"""Where a project's last sessions left off, for the start of the next."""

import re
import time
from collections.abc import Mapping, Sequence
from pathlib import PurePath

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
_OPENING = "<subcon_briefing>\n"
_CLOSING = 'To look up anything from earlier sessions: subcon search "words"\n</subcon_briefing>'


def briefing(store: Store, root: str, current: str, notes: Mapping[str, str]) -> str:
    """`notes` are the agent's blocks that concern this project."""
    room = CHARACTERS - len(_OPENING) - len(_CLOSING)
    earlier = [s for s in sessions.latest(store, root, _SESSIONS + 1) if s.name != current]
    parts = _note_lines(notes, room // 2 if earlier else room)
    room -= sum(map(len, parts))
    for number, session in enumerate(earlier[:_SESSIONS]):
        messages = journal.recent(store, session, (*_EDITING_TOOLS, "TaskCreate"), _LAST_MESSAGES)
        for width in (300, 150, 70) if number == 0 else (150, 70):
            if len(part := _recap(session, messages, width)) <= room:
                parts.append(part)
                room -= len(part)
                break
    return "".join((_OPENING, *parts, _CLOSING)) if parts else ""


def _note_lines(notes: Mapping[str, str], room: int) -> list[str]:
    filled = [
        (title, notes[label]) for label, title in _NOTES.items() if notes.get(label, "").strip()
    ]
    lines = []
    for number, (title, value) in enumerate(filled):
        shares = 2 if number == 0 else 1  # the first is the guidance, written to be read here
        allowed = width = room * shares // (len(filled) - number + shares - 1)
        while len(line := f"{title}: {escape(one_line(value, width))}\n") > allowed and width > 20:
            width = min(width, len(line)) * 9 // 10
        lines.append(line)
        room -= len(line)
    return lines


def _recap(session: Session, messages: Sequence[Message], width: int) -> str:
    prompts = [message.text for message in messages if message.kind == "prompt"]
    last_prompt = one_line(prompts[-1], width // 2) if len(prompts) > 1 else ""
    fields = {
        "About": session.title,
        "Changed": ", ".join(_changed_files(session, messages)),
        "Still to do": "; ".join(_open_todos(messages)),
        "Last asked": last_prompt,
        "Ended": _ending(messages),
    }
    lines = "".join(
        f"{name}: {escape(one_line(text, width))}\n" for name, text in fields.items() if text
    )
    date = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.updated))
    return f'<session id={quote(session.name)} date="{date}">\n{lines}</session>\n'


def _changed_files(session: Session, messages: Sequence[Message]) -> list[str]:
    """Newest first, without edits that failed or were refused."""
    edits: list[str] = []
    for message in messages:
        if message.tool in _EDITING_TOOLS and message.kind == "call":
            edits.append(message.text)
        elif message.tool in _EDITING_TOOLS and message.kind == "error" and edits:
            edits.pop()
    paths = map(PurePath, list(dict.fromkeys(reversed(edits)))[:20])
    return [
        str(p.relative_to(session.folder) if p.is_relative_to(session.folder) else p) for p in paths
    ]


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


def _ending(messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        if message.kind == "reply":
            return message.text
        if message.kind == "notice" and message.text.startswith(
            ("[Request interrupted", "API Error")
        ):
            return message.text
        if message.kind == "prompt" and not message.text.startswith(("/", "!")):
            return "before the last prompt was answered"
    return ""
