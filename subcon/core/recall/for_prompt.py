"""Bringing earlier sessions to bear on a prompt. Silence is the usual answer."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from subcon.core.recall import excerpts
from subcon.core.recall.common_words import is_ordinary, is_topical, root_of
from subcon.core.recall.ranking import Match, Ranking, distinct_terms
from subcon.core.recall.relevance import is_relevant
from subcon.invocation import program
from subcon.markup import escape, one_line, quote
from subcon.store import inbox, index, journal, sessions
from subcon.store.database import Store
from subcon.store.index import Rows
from subcon.store.sessions import Session
from subcon.store.words import query_words

CHARACTERS = 2000
_PROMPT_ENDS = 2000  # of a long prompt; the request is at one end, and a paste in between
_ROW_BUDGET = 8000
_CANDIDATES = 6
_MOST_SESSIONS = 3
_MOST_FORKS = 10
# A session that changes a decision seldom restates it in full, so it may match far less.
_AS_GOOD, _LATER, _LATER_WITH_RARE_WORDS = 0.7, 0.6, 0.35
_OPENING = (
    "<subcon_recall>\nFrom earlier sessions, newest first; where they differ, the newer one holds."
    "\nRead one whole with `{} inspect ID`.\n"
)
_CLOSING = "</subcon_recall>"


class Recollection(NamedTuple):
    element: str = ""
    notice: str = ""
    messages: Sequence[int] = ()


class _Found(NamedTuple):
    session: Session
    match: Match
    thread: list[journal.Said]


def recall(store: Store, root: str, session: str, prompt: str) -> Recollection:
    words = _topic_words(prompt)
    project = sessions.project_id(store, root)
    if len(words) < 2 or project is None:
        return Recollection()
    ranking = Ranking(store, "said", project, words, _ROW_BUDGET, _in_context(store, session))
    matches = ranking.best(_CANDIDATES)
    close = [match for match in matches if match.score >= _AS_GOOD * matches[0].score]
    relevant = [match for match in close if is_relevant(ranking, match)]
    if not relevant:
        return Recollection()

    roots = {root_of(word) for word in words}
    found = [_read(store, match, roots) for match in relevant]
    echoes = (match for match in matches if match not in relevant and _echoes(match, relevant[0]))
    revisions = (_read(store, match, roots) for match in echoes)
    if later := next((r for r in revisions if r.session.updated > found[0].session.updated), None):
        found.insert(1, later)
    shown = inbox.shown_messages(store, session)
    fresh = [f for f in found[:_MOST_SESSIONS] if f.thread and f.thread[0].id not in shown]
    return _compose(fresh, roots, shown) if fresh else Recollection()


def _topic_words(prompt: str) -> list[str]:
    if len(prompt) > 2 * _PROMPT_ENDS:
        prompt = f"{prompt[:_PROMPT_ENDS]} {prompt[-_PROMPT_ENDS:]}"
    return distinct_terms(filter(is_topical, query_words(prompt)))


def _in_context(store: Store, name: str) -> list[Rows]:
    """The index rows that Claude can still see: the session's own, and those it was forked from."""
    hidden: list[Rows] = []
    session = sessions.named(store, name)
    while session and len(hidden) < _MOST_FORKS:
        first, last = index.session_rows(index.session_key(session.project, session.id))
        hidden.append(Rows(first + (session.compacted << index.NUMBER_SHIFT), last))
        parent = None if session.compacted else session.parent
        session = sessions.get(store, parent) if parent else None
    return hidden


def _echoes(match: Match, best: Match) -> bool:
    shared = [word for word in match.rows.keys() & best.rows.keys() if not is_ordinary(word)]
    return match.score >= best.score * (_LATER_WITH_RARE_WORDS if len(shared) >= 2 else _LATER)


def _read(store: Store, match: Match, roots: set[str]) -> _Found:
    session = sessions.get(store, index.session_of(match.key))
    said = journal.said_around(store, session.id, match.best, before=15, after=40)
    hit = [message for message in said if message.passage <= match.best][-1]
    if hit.passage < session.compacted:
        said = [message for message in said if message.passage < session.compacted]
    return _Found(session, match, excerpts.thread(said, hit, roots))


def _compose(found: list[_Found], roots: set[str], shown: set[int]) -> Recollection:
    found = sorted(found, key=lambda item: (item.thread[0].time, item.session.id), reverse=True)
    opening = _OPENING.format(escape(program()))
    room = CHARACTERS - len(opening) - len(_CLOSING)
    parts, used = [], []
    for number, (session, match, thread) in enumerate(found):
        unseen = [message for message in thread if message.id not in shown]
        share = allowed = room // (len(found) - number)
        while len(part := _excerpt(session, match, unseen, roots, share)) > allowed and share > 0:
            share -= len(part) - allowed  # the tags and the escaping count too
        if len(part) <= allowed:
            parts.append(part)
            used += [message.id for message in unseen]
            room -= len(part)
    titles = "; ".join(one_line(item.session.title or item.session.name, 50) for item in found)
    return Recollection("".join((opening, *parts, _CLOSING)), f"recalled: {titles}", used)


def _excerpt(
    session: Session, match: Match, thread: list[journal.Said], roots: set[str], room: int
) -> str:
    date = time.strftime("%Y-%m-%d", time.localtime(thread[0].time or session.updated))
    lines = "".join(
        f"{'User' if message.kind in ('prompt', 'answer') else 'Claude'}: {escape(text)}\n"
        for message, text in excerpts.quotes(thread, match.best, roots, room)
    )
    return f'<excerpt session={quote(session.name)} date="{date}">\n{lines}</excerpt>\n'
