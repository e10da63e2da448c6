"""Carrying out what `forget` has recorded.

The record is one atomic write, and the store may not be used while it stands. So from that moment
nothing shows or sends what it names, and whoever comes next finishes the work.
"""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from itertools import chain, repeat

import msgspec
from msgspec import Struct

from subcon.core.capture.titles import offer_titles
from subcon.core.capture.tombstones import add_tombstones, line_id
from subcon.core.delivery.upkeep import sender_lock
from subcon.core.sessions import paused_ranges
from subcon.core.sessions.state_file import remove_state
from subcon.core.whereabouts import drop_traces
from subcon.core.workspace import Workspace
from subcon.files import touch, write_atomic
from subcon.home import Home
from subcon.locks import locked
from subcon.log import drop_lines
from subcon.markup import one_line, unescape
from subcon.phrase import Phrase
from subcon.store import agents, erase, index, injections, journal, pins, sessions
from subcon.store.database import Store, transaction
from subcon.store.erase import FORGOTTEN, MemoryText
from subcon.store.injections import Injection
from subcon.store.maintenance import flag

MAINTENANCE_LOCK = "maintenance"


class Erasure(Struct):
    sessions: list[str] = []
    entries: set[str] = set()  # they get tombstones, as do the sessions
    empty_sessions: list[str] = []  # they go without one, which would silence them
    rewrites: dict[str, list[str]] = {}  # by entry, what is left of its messages' texts
    pins: list[str] = []
    # Memory is selected by these, and by the lines that have tombstones among `entries`.
    reaches_memory: bool = False
    root: str | None = None
    text: str | None = None


def memory_to_cut(store: Store, erasure: Erasure) -> dict[MemoryText, str]:
    """Each text that loses something, with what is left of it."""
    phrase = Phrase(erasure.text) if erasure.text else None
    rests = {}
    for item in erase.memory_texts(store, erasure.root):
        lines = item.text.split("\n")
        rest = "\n".join(line for line in lines if line_id(line) not in erasure.entries)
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
    with ExitStack() as locks:
        for state in agents.every(store):
            if erasure.reaches_memory and state.ref.can.keep_local_memory:
                # A call that is under way would write back the blocks as it was given them.
                locks.enter_context(workspace.lock(sender_lock(state)))
        rests = memory_to_cut(store, erasure)
        removed = [pin for pin in pins.read(store, None) if pin.id in erasure.pins]
        lines = {pin.text for pin in removed}.union(
            *(
                set(item.text.split("\n")) - set(rest.split("\n"))
                for item, rest in rests.items()
                if item.table != "inbox"
            )
        )
        add_tombstones(
            home, erasure.sessions, entries | {line_id(line) for line in lines if line.strip()}
        )
        with transaction(store):
            erase.erase_sessions(store, [*named, *empty], entries)
            erase.cut_memory(store, rests)
            for pin in removed:
                pins.remove(store, pin)
            rewritten = _rewrite(store, erasure.rewrites)
            injections.erase(store, _test_of(erasure, rewritten, lines))
            if named or rewritten:
                index.rebuild(store)
    for name in (*erasure.sessions, *erasure.empty_sessions):
        remove_state(home, name)
        if ranges := paused_ranges.ranges_of(home, name):
            paused_ranges.save_ranges(home, ranges, transcript=None)
    if erasure.root and erasure.reaches_memory and not erasure.text:
        drop_lines(home.log, erasure.root)
        drop_traces(home, erasure.root)


def _rewrite(store: Store, rewrites: dict[str, list[str]]) -> list[str]:
    """Returns the names of the sessions that have changed."""
    for entry, texts in rewrites.items():
        for id in journal.sessions_holding(store, [entry]):
            padded = chain(texts, repeat(FORGOTTEN))
            erase.rewrite(
                store, id, dict(zip(journal.texts_of(store, id, entry), padded, strict=False))
            )
    changed = list(sessions.some(store, journal.sessions_holding(store, rewrites)))
    for session in changed:  # its title may be the very words
        sessions.drop_title(store, session.id)
        offer_titles(store, session, list(chain.from_iterable(journal.read(store, session.id))))
    return [session.name for session in changed]


def _test_of(
    erasure: Erasure, rewritten: list[str], lines: Collection[str]
) -> Callable[[Injection], bool]:
    """Which records of injections may repeat what is erased."""
    names = set(erasure.sessions)
    cited = names.union(rewritten)
    phrase = Phrase(erasure.text) if erasure.text else None

    def is_doomed(injection: Injection) -> bool:
        text = unescape(injection.text)
        is_selected = erasure.reaches_memory and erasure.root in (None, injection.project)
        return (
            not names.isdisjoint((injection.session, injection.origin))
            or not cited.isdisjoint(text.split('"'))  # a session's id stands in an attribute
            or any(line.strip() and one_line(line, 60).rstrip("…") in text for line in lines)
            or (is_selected and (not phrase or phrase.is_in(text)))
        )

    return is_doomed
