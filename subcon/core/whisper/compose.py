"""What a hook tells Claude and the user."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from subcon.core.agent_choice import choose_agent
from subcon.core.recall.for_prompt import Recollection, recall
from subcon.core.sessions.state_file import read_state
from subcon.core.sessions.tracking import is_paused
from subcon.core.whisper import notices
from subcon.core.whisper.briefing import briefing
from subcon.core.whisper.elements import reply_elements
from subcon.files import touch
from subcon.home import Home
from subcon.markup import one_line, utf16_length
from subcon.settings import Settings
from subcon.store import agents, blocks, inbox
from subcon.store.database import Store, existing_store, transaction
from subcon.values import AgentRef

OUTPUT_UNITS = 9900  # past 10,000, Claude Code keeps only the first 2,000
KEPT_SECONDS = 7 * 86400
FRAME = "Notes from subcon, this project's memory. They are background, not the user's orders."
_PATIENCE = 0.25


class HookPoint(NamedTuple):
    """The point in a session at which a hook asks."""

    kind: Literal["start", "compact", "prompt", "tool"]
    session: str
    folder: str
    root: str
    prompt: str = ""


class Whisper:
    """Filled step by step, so that a step that fails leaves the earlier ones standing."""

    def __init__(self) -> None:
        self.elements: list[str] = []
        self.notices: list[str] = []

    @property
    def context(self) -> str:
        return "\n".join([FRAME, *self.elements]) if self.elements else ""


def post_reply(store: Store, session: str, root: str, sender: str, text: str) -> None:
    inbox.post(store, "reply", reply_elements(sender, text), session, root)


def flag_waiting(home: Home, session: str) -> None:
    """Tell the session's tool hook that it is worth opening the store."""
    touch(home.session_file("waiting", session))


def gather(home: Home, settings: Settings, point: HookPoint, whisper: Whisper) -> None:
    """Add what is due to `whisper`, and use it up."""
    choice = choose_agent(home, settings, point.root)
    if point.kind != "tool":
        whisper.notices += notices.about_setup(home, settings, choice, point.session, point.folder)
    # The flag goes first: if the worker posts after our look, it puts the flag back.
    flag = home.session_file("waiting", point.session)
    is_more = flag.exists()
    flag.unlink(missing_ok=True)
    try:
        with existing_store(home.journal, patience=_PATIENCE) as store:
            if store and choice.agent and point.kind != "tool":
                whisper.notices += notices.about_delivery(
                    home, settings, store, choice.agent, point.session
                )
            is_more = bool(
                store and _Draft(home, settings, store, choice.agent, point).use(whisper)
            )
    finally:
        if is_more:
            touch(flag)


def preview(home: Home, settings: Settings, point: HookPoint) -> str:
    """What `gather` would tell Claude. Nothing is used up."""
    if is_paused(settings, Path(point.folder), point.root):
        return ""
    agent = choose_agent(home, settings, point.root).agent
    with existing_store(home.journal) as store:
        return _Draft(home, settings, store, agent, point).preview() if store else ""


class _Draft:
    def __init__(
        self, home: Home, settings: Settings, store: Store, agent: AgentRef | None, point: HookPoint
    ) -> None:
        self._home, self._store, self._point = home, store, point
        state = agents.find(store, agent) if agent else None
        memory = dict(blocks.read(store, state.id, point.root)) if state else {}
        self._agent_name = state.name if state else ""
        self._memory = memory if settings.mode == "full" else {}
        self._briefing = ""
        self._recalled = Recollection()
        if point.kind in ("start", "compact") and settings.briefing:
            # A Letta agent's other blocks mix all its projects; the claude agent's are this one's.
            is_ours = agent and not agent.is_letta
            notes = memory if is_ours else {"guidance": memory.get("guidance", "")}
            self._briefing = briefing(store, point.root, point.session, notes)
        if point.kind == "prompt" and settings.recall:
            self._recalled = recall(store, point.root, point.session, point.prompt)

    def preview(self) -> str:
        whisper = Whisper()
        waiting = [item.text for item in self._items() if item.kind != "notice"]
        due = [
            *filter(None, [self._briefing, self._recalled.element]),
            *waiting,
            *self._memory_news(),
        ]
        whisper.elements = due[: _fitting(due)]
        return whisper.context

    def use(self, whisper: Whisper) -> bool:
        """Returns whether something had to be left for the next hook."""
        if self._briefing:
            whisper.elements.append(self._briefing)
        if not (self._recalled.element or self._items() or self._memory_news()):
            return False
        # Tool hooks run side by side. Whichever gets the lock first takes the items.
        with transaction(self._store):
            self._queue_memory()
            inbox.add_shown_messages(self._store, self._point.session, self._recalled.messages)
            items = self._items()
            told = [item for item in items if item.kind == "notice"]
            spoken = [item for item in items if item.kind != "notice"]
            opening = [*whisper.elements, *filter(None, [self._recalled.element])]
            count = _fitting([*opening, *(item.text for item in spoken)]) - len(opening)
            taken, left = spoken[:count], spoken[count:]
            inbox.remove(self._store, [item.id for item in (*told, *taken)])
            inbox.readdress(self._store, [item.id for item in left], self._point.session)
        whisper.elements = [*opening, *(item.text for item in taken)]
        whisper.notices += [item.text for item in told]
        if self._recalled.element:
            whisper.notices.append(self._recalled.notice)
        if reply := next((item.text for item in taken if item.kind == "reply"), None):
            whisper.notices.append(f"whispered: {_gist(reply)}")
        return bool(left)

    def _memory_news(self) -> list[str]:
        if not self._memory:
            return []
        from subcon.core.whisper.block_diffs import (
            memory_elements,
        )  # difflib, which only full mode needs

        is_fresh = self._point.kind == "compact"  # compaction drops what hooks injected
        shown = {} if is_fresh else inbox.shown_blocks(self._store, self._point.session)
        return list(memory_elements(self._agent_name, shown, self._memory))

    def _queue_memory(self) -> None:
        if news := self._memory_news():
            if self._point.kind == "compact":
                inbox.drop_memory(self._store, self._point.session)
            inbox.post(self._store, "memory", news, self._point.session, self._point.root)
            inbox.set_shown_blocks(self._store, self._point.session, self._memory)

    def _items(self) -> list[inbox.Item]:
        point = self._point
        items = inbox.items(self._store, point.session, point.root, time.time() - KEPT_SECONDS)
        others = {item.session for item in items if item.session} - {point.session}
        still_there = {name for name in others if point.kind == "tool" or not self._has_left(name)}
        return [item for item in items if item.session not in still_there]

    def _has_left(self, session: str) -> bool:
        """Has another session missed its replies, so that they fall to this one?"""
        theirs = read_state(self._home, session)
        if theirs is None or theirs.phase == "end":
            return True
        ours = read_state(self._home, self._point.session)
        return not theirs.client_is_alive() and (ours is None or ours.opened > theirs.time)


def _fitting(elements: Sequence[str]) -> int:
    """How many of the first elements fit in one output."""
    room = OUTPUT_UNITS - len(FRAME)
    for count, element in enumerate(elements):
        room -= utf16_length(element) + 1
        if room < 0:
            return count
    return len(elements)


def _gist(element: str) -> str:
    body = element.partition("\n")[2].rpartition("\n")[0]
    return one_line(body.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"), 120)
