"""Carrying out what `forget` has recorded.

The record is one atomic write, and the store may not be used while it stands. So from that moment
nothing shows or sends what it names, and whoever comes next finishes the work.
"""

from contextlib import ExitStack

import msgspec
from msgspec import Struct

from subcon.core.capture.tombstones import add_tombstones
from subcon.core.delivery.upkeep import sender_lock
from subcon.core.sessions import paused_ranges
from subcon.core.sessions.state_file import remove_state
from subcon.core.whereabouts import drop_traces
from subcon.core.workspace import Workspace
from subcon.files import touch, write_atomic
from subcon.home import Home
from subcon.locks import locked
from subcon.log import drop_lines
from subcon.phrase import Phrase
from subcon.store import agents, erase, index, journal, sessions
from subcon.store.database import transaction
from subcon.store.maintenance import flag

MAINTENANCE_LOCK = "maintenance"


class Erasure(Struct):
    sessions: list[str]
    entries: set[str]
    empty_sessions: list[str]  # they go without a tombstone, which would silence them
    reaches_memory: bool
    root: str | None
    text: str | None


def record_erasure(home: Home, erasure: Erasure) -> None:
    with locked(home.lock_file(MAINTENANCE_LOCK)):
        write_atomic(flag(home.journal, "erase"), msgspec.json.encode([*_recorded(home), erasure]))


def finish_erasures(workspace: Workspace) -> None:
    """The caller holds the maintenance lock and the capture lock."""
    if erasures := _recorded(workspace.home):
        for erasure in erasures:
            _erase(workspace, erasure)
        touch(flag(workspace.home.journal, "scrub"))
        flag(workspace.home.journal, "erase").unlink()


def _recorded(home: Home) -> list[Erasure]:
    file = flag(home.journal, "erase")
    return msgspec.json.decode(file.read_bytes(), type=list[Erasure]) if file.exists() else []


def _erase(workspace: Workspace, erasure: Erasure) -> None:
    home, store = workspace.home, workspace.store
    named = [s for name in erasure.sessions if (s := sessions.named(store, name))]
    empty = [
        s
        for name in erasure.empty_sessions
        if (s := sessions.named(store, name)) and not s.messages
    ]
    entries = erasure.entries.union(*(journal.entries(store, session.id) for session in named))
    add_tombstones(home, erasure.sessions, entries)
    with ExitStack() as locks:
        for state in agents.every(store):
            if erasure.reaches_memory and state.ref.can.keep_local_memory:
                # A call that is under way would write back the blocks as it was given them.
                locks.enter_context(workspace.lock(sender_lock(state)))
        with transaction(store):
            erase.erase_sessions(store, [*named, *empty], entries)
            index.rebuild(store)
            if erasure.reaches_memory:
                erase.erase_memory(
                    store, erasure.root, Phrase(erasure.text) if erasure.text else None
                )
    for name in (*erasure.sessions, *erasure.empty_sessions):
        remove_state(home, name)
        if ranges := paused_ranges.ranges_of(home, name):
            paused_ranges.save_ranges(home, ranges, transcript=None)
    if erasure.root and erasure.reaches_memory and not erasure.text:
        drop_lines(home.log, erasure.root)
        drop_traces(home, erasure.root)
