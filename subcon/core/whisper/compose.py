"""What a hook tells the model and the user."""

import time
from typing import NamedTuple

from subcon.core.notices import Notice
from subcon.core.sessions.hook_call import HookCall
from subcon.core.sessions.state_file import read_state
from subcon.core.whisper.elements import Recollection
from subcon.core.whisper.post import KEPT_SECONDS
from subcon.markup import one_line, unescape
from subcon.store import agents, blocks, inbox, injections
from subcon.store.database import Store, transaction

FRAME = "Notes from subcon, this project's memory. They are background, not the user's orders."


def framed(elements: list[str]) -> str:
    return "\n".join([FRAME, *elements]) if elements else ""


class Whisper(NamedTuple):
    elements: list[str]
    taken: list[inbox.Item]  # the waiting items among them
    left: list[inbox.Item]  # what does not fit, and comes with the next hook
    recalled: Recollection

    @property
    def context(self) -> str:
        return framed(self.elements)

    @property
    def notices(self) -> list[str]:
        replies = [f"whispered: {_gist(item.text)}" for item in self.taken if item.kind == "reply"]
        return [*filter(None, [self.recalled.notice]), *replies[:1]]


class Draft:
    def __init__(self, store: Store, call: HookCall) -> None:
        self._store, self._call = store, call
        _, settings, client, event, project, (agent, _, _) = call
        self._session = event.session
        state = agents.find(store, agent) if agent else None
        self._agent_name = state.name if state else ""
        is_full = settings.mode == "full"
        self._memory = dict(blocks.read(store, state.id, project.root)) if state and is_full else {}
        self._is_compacted = event.point == "compacted"  # which drops what hooks had injected
        self._briefing = ""
        self.problems: list[Notice] = []
        self._recalled = Recollection()
        # A hook loads only the one of these that it needs.
        if event.point in ("start", "compacted") and settings.briefing:
            from subcon.core.whisper.briefing import briefing

            self._briefing = briefing(store, project, event.session, state, client.program())
        if event.point == "prompt" and settings.recall:
            self._recalled = self._recall()

    def _recall(self) -> Recollection:
        from subcon.core.recall.common_words import is_small_talk

        home, settings, client, event, project, _ = self._call
        if is_small_talk(event.prompt):
            return Recollection(silence="the prompt only steers, and names no topic")
        from subcon.core.recall.for_prompt import Asked, recall
        from subcon.core.recall.meaning import Meaning
        from subcon.core.whisper.recollection import recollection

        meaning = Meaning(home, settings)
        recalled = recall(self._store, Asked(project, event.session, event.prompt), meaning)
        self.problems += meaning.problems
        return recollection(recalled, client.program())

    def from_history(self) -> list[str]:
        """The elements that can be told without writing to the store."""
        return [*filter(None, [self._briefing, self._recalled.element])]

    def preview(self) -> Whisper:
        """What is due now. Nothing is used up."""
        client = self._call.client
        elements = self.from_history()
        waiting = [*self._waiting(), *self._memory_news()]
        room = client.output_limit - sum(
            client.output_size(text) + 1 for text in (FRAME, *elements)
        )
        count = 0
        while (
            count < len(waiting)
            and (room := room - client.output_size(waiting[count].text) - 1) >= 0
        ):
            count += 1
        elements += [item.text for item in waiting[:count]]
        return Whisper(elements, waiting[:count], waiting[count:], self._recalled)

    def take(self) -> Whisper:
        """The same, used up."""
        store, session = self._store, self._session
        if self._is_compacted and inbox.shown_passages(store, session):
            inbox.drop_shown_passages(store, session)
        whisper = self.preview()
        if not (whisper.elements or whisper.left):
            return whisper
        # Tool hooks run side by side. Whichever gets the lock first takes the items.
        with transaction(store):
            whisper = self.preview()
            if self._is_compacted:
                inbox.drop_memory(store, session)
            if self._memory:
                inbox.set_shown_blocks(store, session, self._memory)
            inbox.add_shown_passages(store, session, whisper.recalled.shown)
            injections.record(store, self._record_of(whisper))
            inbox.remove(store, [item.id for item in whisper.taken])
            inbox.readdress(store, [item.id for item in whisper.left], session)
            news = [item.text for item in whisper.left if item.id is None]
            inbox.post(store, "memory", news, session, self._call.project.root)
        return whisper

    def _record_of(self, whisper: Whisper) -> list[injections.Injection]:
        where = (
            self._session,
            self._call.project.root,
            time.time(),
            self._call.event.point,
        )
        origins = {item.text: item.origin for item in whisper.taken}
        return [injections.Injection(*where, text, origins.get(text)) for text in whisper.elements]

    def _memory_news(self) -> list[inbox.Item]:
        if not self._memory:
            return []
        from subcon.core.whisper.block_diffs import memory_elements  # difflib, for full mode only

        shown = {} if self._is_compacted else inbox.shown_blocks(self._store, self._session)
        elements = memory_elements(self._agent_name, shown, self._memory)
        return [inbox.Item(None, self._session, "memory", text) for text in elements]

    def _waiting(self) -> list[inbox.Item]:
        since = time.time() - KEPT_SECONDS
        items = inbox.items(self._store, self._session, self._call.project.root, since)
        ours = {name for name in {item.session for item in items} if self._falls_to_us(name)}
        return [
            item
            for item in items
            if item.session in ours and not (self._is_compacted and item.kind == "memory")
        ]

    def _falls_to_us(self, session: str) -> bool:
        """Is it this session, or one that has left and so missed its replies?"""
        if session == self._session or self._call.event.point == "tool":
            return session == self._session
        theirs = read_state(self._call.home, session)
        if theirs is None or theirs.point == "end":
            return True
        ours = read_state(self._call.home, self._session)
        return not theirs.client_is_alive() and (ours is None or ours.opened > theirs.time)


def _gist(element: str) -> str:
    return one_line(unescape(element.partition("\n")[2].rpartition("\n")[0]), 120)
