"""Carrying out what `forget` has recorded.

The record is one atomic write, and the store may not be used while it stands. So from that moment
nothing shows or sends what it names, and whoever comes next finishes the work.
"""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack

import msgspec
from msgspec import Struct

from subcon.core.capture.titles import retitle
from subcon.core.capture.tombstones import Tombstones, add_tombstones, index_tombstones, line_id
from subcon.core.delivery.upkeep import sender_lock
from subcon.core.sessions import paused_ranges
from subcon.core.sessions.state_file import all_states, remove_state
from subcon.core.whereabouts import drop_traces
from subcon.core.workspace import Workspace
from subcon.files import remove, touch, write_atomic
from subcon.home import Home
from subcon.locks import locked
from subcon.log import drop_lines
from subcon.markup import one_line, unescape
from subcon.phrase import Phrase
from subcon.store import agents, erase, injections, journal, pins, sessions, vectors
from subcon.store.database import Store, transaction
from subcon.store.erase import MemoryText
from subcon.store.injections import Injection
from subcon.store.maintenance import flag
from subcon.store.sessions import Session
from subcon.transcript.strikes import Strike, struck

MAINTENANCE_LOCK = "maintenance"


class Erasure(Struct):
    tombstones: Tombstones = msgspec.field(default_factory=Tombstones)
    empty_sessions: list[str] = []  # they go without one, which would silence them
    pins: list[str] = []
    # Memory is selected by these, and by the tombstones of lines.
    reaches_memory: bool = False
    root: str | None = None
    text: str | None = None


def memory_to_cut(store: Store, erasure: Erasure) -> dict[MemoryText, str]:
    """Each text that loses something, with what is left of it."""
    phrase = Phrase(erasure.text) if erasure.text else None
    rests = {}
    for item in erase.memory_texts(store, erasure.root):
        rest = erasure.tombstones.spare_lines(item.text, item.project, item.created)
        if erasure.reaches_memory:
            rest = phrase.without(rest) if phrase else ""
        if rest != item.text or (erasure.reaches_memory and not phrase):
            rests[item] = rest
    return rests


def record_erasure(home: Home, erasure: Erasure) -> None:
    with locked(home.lock_file(MAINTENANCE_LOCK)):
        write_atomic(flag(home.journal, "erase"), msgspec.json.encode([*_recorded(home), erasure]))


def finish_erasures(workspace: Workspace) -> None:
    """The caller holds the maintenance lock and the capture lock."""
    if erasures := _recorded(workspace.home):
        for erasure in erasures:
            _erase(workspace, erasure)
        touch(flag(workspace.home.journal, "scrub"))
        remove(flag(workspace.home.journal, "erase"))


def _recorded(home: Home) -> list[Erasure]:
    file = flag(home.journal, "erase")
    return msgspec.json.decode(file.read_bytes(), type=list[Erasure]) if file.exists() else []


def _erase(workspace: Workspace, erasure: Erasure) -> None:
    home, store, tombstones = workspace.home, workspace.store, erasure.tombstones
    named = [s for name in tombstones.sessions if (s := sessions.named(store, name))]
    empty = [
        s
        for name in erasure.empty_sessions
        if (s := sessions.named(store, name)) and not s.messages
    ]
    tombstones.entries.update(*(journal.entries(store, session.id) for session in named))
    with ExitStack() as locks:
        for state in agents.every(store):
            if erasure.reaches_memory and state.ref.can.keep_local_memory:
                # A call that is under way would write back the blocks as it was given them.
                locks.enter_context(workspace.lock(sender_lock(state)))
        rests = memory_to_cut(store, erasure)
        removed = [pin for pin in pins.read(store, None) if pin.id in erasure.pins]
        lines = {(pin.project, pin.text) for pin in removed} | _lines_lost(rests)
        tombstones.lines = {line_id(*line): time.time() for line in lines} | tombstones.lines
        add_tombstones(home, tombstones)
        index_tombstones(workspace)
        with transaction(store):
            forks = _forks_of(store, named)
            changed = forks + _strike(store, tombstones.strikes)
            for session in changed:  # its summaries and its title may be the very words
                erase.withhold_retellings(store, session.id, keep_name=session not in forks)
                sessions.mark_hidden(store, session.id)
                retitle(store, session)
                vectors.drop(store, session.id)
            erase.erase_sessions(store, [*named, *empty], tombstones.entries)
            erase.cut_memory(store, rests)
            for pin in removed:
                pins.remove(store, pin)
            injections.erase(store, _test_of(erasure, changed, [text for _, text in lines]))
    for name in (*tombstones.sessions, *erasure.empty_sessions):
        remove_state(home, name)
        if ranges := paused_ranges.ranges_of(home, name):
            paused_ranges.save_ranges(home, ranges, transcript=None)
    if erasure.root and erasure.reaches_memory and not erasure.text:
        for resumed in (state for state in all_states(home) if state.root == erasure.root):
            remove_state(home, resumed.session)
        drop_lines(home.log, erasure.root)
        drop_traces(home, erasure.root)


def _lines_lost(rests: dict[MemoryText, str]) -> set[tuple[str, str]]:
    """Each with its project."""
    return {
        (item.project, line)
        for item, rest in rests.items()
        for line in set(item.text.split("\n")) - set(rest.split("\n"))
        if item.table != "inbox" and line.strip()
    }


def _forks_of(store: Store, parents: Sequence[Session]) -> list[Session]:
    """A fork's model knows its parent's turns, so its titles and summaries may retell them."""
    doomed = {parent.id for parent in parents}
    return [fork for id in doomed for fork in sessions.forks_of(store, id) if fork.id not in doomed]


def _strike(store: Store, strikes: Sequence[Strike]) -> list[Session]:
    entries = {strike.entry for strike in strikes}
    for entry in entries:
        for id in journal.sessions_holding(store, [entry]):
            stored = journal.of_entry(store, id, entry)
            rests = struck(list(stored.values()), strikes)
            erase.rewrite(store, id, dict(zip(stored, rests, strict=True)))
    return list(sessions.some(store, journal.sessions_holding(store, entries)))


def _test_of(
    erasure: Erasure, changed: list[Session], lines: Collection[str]
) -> Callable[[Injection], bool]:
    """Which records of injections may repeat what is erased."""
    names = set(erasure.tombstones.sessions)
    cited = names.union(session.name for session in changed)
    phrase = Phrase(erasure.text) if erasure.text else None

    def is_doomed(injection: Injection) -> bool:
        text = unescape(injection.text)
        is_selected = erasure.reaches_memory and erasure.root in (None, injection.project)
        return (
            not names.isdisjoint((injection.session, injection.origin))
            or not cited.isdisjoint(text.split('"'))  # a session's id stands in an attribute
            or any(one_line(line, 60).rstrip("…") in text for line in lines)
            or (is_selected and (not phrase or phrase.is_in(text)))
        )

    return is_doomed
