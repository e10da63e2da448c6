"""Looking things up for a model in mid-task. It only reads, and only within one project."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from subcon.clients.registry import CLIENTS
from subcon.core.projects import Project
from subcon.core.recall.meaning import Meaning
from subcon.core.recall.outcome import outcome
from subcon.core.recall.pinned import pins_touched
from subcon.core.recall.query import terms_of
from subcon.core.recall.ranking import Match, rank
from subcon.core.recall.references import place_of, reference
from subcon.core.sessions.paused_ranges import open_range
from subcon.core.sessions.state_file import read_state
from subcon.core.sessions.tracking import is_paused
from subcon.core.whereabouts import find_project
from subcon.errors import SubconError
from subcon.home import Home
from subcon.settings import Settings
from subcon.store import journal, listing, passages, sessions
from subcon.store.database import Store, existing_store
from subcon.store.passages import Address, Passage
from subcon.store.sessions import Session
from subcon.store.shortlist import Effort, Scope
from subcon.store.worth import is_narration
from subcon.values import PROSE

CHARACTERS = 6000
_EFFORT = Effort(index_rows=16_000, passages=120)
_WEAKEST = 0.45  # of the best score
_HEADING, _LABEL = 190, 25  # about what a session's heading and a passage's label take
_LEAD_IN = 1000  # of what comes before a reference
_NEIGHBOURS = 150


class Caller(NamedTuple):
    root: str
    session: str = ""


class Extract(NamedTuple):
    session: Session
    short_id: str
    passages: list[Passage]  # in the order in which they were said


class Findings(NamedTuple):
    pins: Sequence[str] = ()
    extracts: Sequence[Extract] = ()  # the best session first
    problems: Sequence[str] = ()


class Conversation(NamedTuple):
    extract: Extract
    earlier: str | None  # references from which to read on
    later: str | None
    activity: str  # the tool call or result that the reference names, if it is one


def caller_of(home: Home, settings: Settings, here: Project) -> Caller:
    """A model can change folder, so its project is the one that its session's hooks recorded."""
    names = [name for client in CLIENTS.values() if (name := client.calling_session())]
    if not names:
        return caller_in(settings, here)
    states = [state for name in names if (state := read_state(home, name[:100]))]
    if not states or any(open_range(home, name[:100]) for name in names):
        raise SubconError("subcon is off for this session, or its hooks have not run in it.")
    # One client may have started the other, which then has both variables and the later prompt.
    state = max(states, key=lambda state: state.time)
    return caller_in(settings, find_project(home, Path(state.folder)), state.session)


def caller_in(settings: Settings, project: Project, session: str = "") -> Caller:
    if is_paused(settings, project):
        raise SubconError("subcon is off for this project, so it looks nothing up.")
    return Caller(project.root, session)


def look_up(home: Home, settings: Settings, caller: Caller, words: str) -> Findings:
    with existing_store(home.journal) as store:
        if not (store and (terms := terms_of(store, words))):
            return Findings()
        pins = [pin.text for pin in pins_touched(store, caller.root, terms)][:5]
        if not (project := sessions.project_id(store, caller.root)):
            return Findings(pins)
        own = sessions.named(store, caller.session)
        # The caller can still see its own turns, back to its last compaction.
        visible = {own.id: passages.compacted(store, own.id)} if own else {}
        scope = Scope(project, in_context=visible)
        meaning = Meaning(home, settings)
        closeness = meaning.closeness(store, words, scope)
        matches = [
            match
            for match in rank(store, terms, scope, _EFFORT, closeness).matches
            if (match.held or match.is_close)
            and match.passage.number < visible.get(match.session.id, float("inf"))
        ]
        extracts = _extracts(store, matches, CHARACTERS - sum(map(len, pins)))
        return Findings(pins, extracts, [problem.text for problem in meaning.problems])


def read_at(home: Home, caller: Caller, text: str) -> Conversation:
    with existing_store(home.journal) as store:
        if not store:
            raise SubconError("No session is stored yet.")
        session, message, offset = place_of(store, text, caller.root)
        short_id, named = (
            listing.short_id(store, session.name),
            journal.numbered(store, session.id, message),
        )
        before, after = passages.around(store, Address(session.id, message, offset), _NEIGHBOURS)
    activity = named.text[:_LEAD_IN] if message and named.kind not in PROSE else ""
    lead_in = _within(before, _LEAD_IN)
    rest = _within(after, CHARACTERS - _HEADING - _LEAD_IN - len(activity)) or after[:1]
    unread = before[len(lead_in) :]
    earlier = (_within(unread, CHARACTERS - _HEADING - _LEAD_IN) or unread[:1])[-1:]
    back, forward = (
        next((reference(short_id, p.message, p.offset) for p in starts), None)
        for starts in (earlier, after[len(rest) :])
    )
    return Conversation(
        Extract(session, short_id, [*lead_in[::-1], *rest]), back, forward, activity
    )


def _extracts(store: Store, matches: list[Match], room: int) -> list[Extract]:
    strong = [(m.session, m.passage) for m in matches if m.score >= _WEAKEST * matches[0].score]
    strong = [(s, p) for s, p in strong if not is_narration(p.kind, p.offset, p.text)] or strong
    # A first answer is often corrected, in words that need not match.
    strong[1:1] = [
        (session, later) for session, best in strong[:1] for later in outcome(store, best)
    ]
    chosen: dict[Session, list[Passage]] = {}
    texts = set()
    for session, passage in strong:
        size = len(passage.text) + _LABEL + _HEADING * (session not in chosen)
        if size <= room and passage.text not in texts:
            chosen.setdefault(session, []).append(passage)
            texts.add(passage.text)
            room -= size
    return [
        Extract(s, listing.short_id(store, s.name), sorted(found)) for s, found in chosen.items()
    ]


def _within(candidates: Iterable[Passage], room: int) -> list[Passage]:
    """The first that fit."""
    fitting = []
    for passage in candidates:
        if (room := room - len(passage.text) - _LABEL) < 0:
            break
        fitting.append(passage)
    return fitting
