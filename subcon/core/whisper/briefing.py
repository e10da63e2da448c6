"""Where a project's last sessions left off, for the start of the next."""

import time
from collections.abc import Sequence
from pathlib import Path

from subcon.core.git import branch_of
from subcon.core.projects import Project, relative_paths
from subcon.core.recall.topics import topic_of
from subcon.markup import escape, keep_newest, one_line, quote
from subcon.store import blocks, journal, listing, sessions
from subcon.store.agents import AgentState
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.values import Message

CHARACTERS = 2000
_SESSIONS = 3
_LAST_MESSAGES = 1500
_BLOCKS = {
    "guidance": "Guidance",
    "user_preferences": "The user's preferences",
    "project_context": "About the project",
    "pending_items": "Left open",
}


def briefing(
    store: Store, project: Project, current: str, agent: AgentState | None, program: str
) -> str:
    opening = "<subcon_briefing>\n"
    closing = (
        f"When a past decision, fix or attempt may matter, run `{escape(program)} recall WORDS`."
        "\n</subcon_briefing>"
    )
    room = CHARACTERS - len(opening) - len(closing)
    earlier = _earlier_sessions(store, project, current)
    parts = (
        _memory_lines(store, agent, project.root, room // 2 if earlier else room) if agent else []
    )
    room -= sum(map(len, parts))
    for number, session in enumerate(earlier):
        fields = _recap(store, session)
        for width in (300, 160, 70) if number == 0 else (160, 70):
            if len(part := _element(session, fields, width)) <= room:
                parts.append(part)
                room -= len(part)
                break
    return "".join((opening, *parts, closing)) if parts else ""


def _earlier_sessions(store: Store, project: Project, current: str) -> list[Session]:
    """This branch's first, then the latest. One place is kept for the latest of all."""
    branch = branch_of(Path(project.folder))
    here = sessions.latest(store, project.root, _SESSIONS, branch) if branch else []
    here = [session for session in here if session.attended and session.name != current]
    latest = [s for s in sessions.latest(store, project.root, _SESSIONS + 1) if s.name != current]
    return list(dict.fromkeys([*here[: _SESSIONS - 1], *latest]))[:_SESSIONS]


def _memory_lines(store: Store, agent: AgentState, root: str, room: int) -> list[str]:
    memory = dict(blocks.read(store, agent.id, root))
    # Blocks that are kept elsewhere mix all projects, so only the guidance is sure to apply.
    labels = _BLOCKS if agent.ref.can.keep_local_memory else ["guidance"]
    filled = [label for label in labels if memory.get(label, "").strip()]
    lines = []
    for number, label in enumerate(filled):
        shares = 2 if label == "guidance" else 1  # it is written to be read here
        allowed = width = room * shares // (len(filled) - number + shares - 1)
        earlier = blocks.earlier(store, agent.id, root, label)
        while True:
            line = _line(_BLOCKS[label], keep_newest(memory[label], width, earlier), width)
            if len(line) <= allowed or width <= 20:
                break
            width = min(width, len(line)) * 9 // 10
        lines.append(line)
        room -= len(line)
    return lines


def _recap(store: Store, session: Session) -> dict[str, str | list[str]]:
    messages = journal.recent(store, session, _LAST_MESSAGES)
    last = next(filter(None, map(topic_of, reversed(messages))), "")
    return {
        "About": session.title,
        "Changed": relative_paths(listing.changed_files(store, session.id), session.folder),
        "Still to do": _open_todos(messages),
        "Last asked": "" if last.startswith(session.title.removesuffix("…")) else last,
        "Ended": _ending(messages),
    }


def _element(session: Session, fields: dict[str, str | list[str]], width: int) -> str:
    lines = "".join(
        _line(name, value if isinstance(value, str) else _listed(value, width), width)
        for name, value in fields.items()
        if value
    )
    date = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.updated))
    branch = f" branch={quote(session.branch)}" if session.branch else ""
    return f'<session id={quote(session.name)} date="{date}"{branch}>\n{lines}</session>\n'


def _line(name: str, text: str, width: int) -> str:
    return f"{name}: {escape(one_line(text, width))}\n"


def _listed(items: Sequence[str], width: int) -> str:
    """As many whole items as fit, and a count of the rest."""
    separator = "; " if any(" " in item for item in items) else ", "
    shown = min(len(items), 20)
    while shown > 1 and len(separator.join(items[:shown])) > width - len(" and 999 more"):
        shown -= 1
    rest = f" and {len(items) - shown} more" if shown < len(items) else ""
    return separator.join(items[:shown]) + rest


def _open_todos(messages: Sequence[Message]) -> list[str]:
    """A client keeps to-dos either as one list that it rewrites, or as numbered tasks."""
    listed: list[str] = []
    tasks: dict[str, str] = {}
    for message in messages:
        if message.kind == "todos":
            listed = message.text.splitlines()
        elif message.kind == "task":
            tasks[message.call] = message.text
        elif message.kind == "task-closed":
            tasks.pop(message.call, None)
    return [*listed, *tasks.values()]


def _ending(messages: Sequence[Message]) -> str:
    for message in reversed(messages):
        if message.kind in ("reply", "cutoff"):
            return message.text
        if topic_of(message):
            return "before the last prompt was answered"
    return ""
