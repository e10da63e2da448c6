"""Bringing earlier sessions to bear on a prompt. Silence is the usual answer."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from subcon.core.git import branch_of
from subcon.core.projects import Project
from subcon.core.recall.meaning import Meaning
from subcon.core.recall.pinned import pins_touched
from subcon.core.recall.query import Term, terms_of
from subcon.core.recall.ranking import Ranking, rank
from subcon.core.recall.relevance import judge
from subcon.core.recall.selection import Quote, pointers, select
from subcon.store import inbox, passages, sessions
from subcon.store.database import Store
from subcon.store.passages import Address
from subcon.store.pins import Pin
from subcon.store.shortlist import Effort, Scope

_EFFORT = Effort(index_rows=10_000, passages=30)
_MOST_FORKS = 10
_BRANCH_SESSIONS, _BRANCH_FACTOR = 5, 1.5
_TRUNKS = ("", "main", "master", "trunk", "develop", "dev", "HEAD")


class Asked(NamedTuple):
    project: Project
    session: str
    prompt: str


class Recalled(NamedTuple):
    quotes: Sequence[Quote] = ()  # most telling first
    is_sure: bool = False  # or else their sessions are only worth a pointer
    silence: str = ""  # why there are none
    pins: Sequence[Pin] = ()


def recall(store: Store, asked: Asked, meaning: Meaning) -> Recalled:
    if not (terms := terms_of(store, asked.prompt)):
        return Recalled(silence="the prompt has no words")
    pinned = pins_touched(store, asked.project.root, terms)
    return _from_history(store, asked, terms, meaning)._replace(pins=pinned)


def _from_history(store: Store, asked: Asked, terms: list[Term], meaning: Meaning) -> Recalled:
    project = sessions.project_id(store, asked.project.root)
    if project is None:
        return Recalled(silence="this project has no stored sessions")
    in_context = _in_context(store, asked.session)
    scope = Scope(project, None, _on_this_branch(store, asked), in_context)
    by_words = rank(store, terms, scope, _EFFORT)

    @cache
    def by_meaning() -> Ranking:
        closeness = meaning.closeness(store, asked.prompt, scope)
        return rank(store, terms, scope, _EFFORT, closeness) if closeness else by_words

    confidence, reason = judge(asked.prompt, terms, by_words, by_meaning)
    if confidence == "none":
        return Recalled(silence=reason)

    ranking = by_meaning()
    excerpts = select(store, ranking) if confidence == "sure" else []
    quotes = [quote for quote in excerpts if not _is_in_context(quote, in_context)]
    return _unseen(
        quotes or pointers(ranking),
        inbox.shown_passages(store, asked.session),
        is_sure=bool(quotes),
    )


def _unseen(quotes: list[Quote], shown: set[Address], *, is_sure: bool) -> Recalled:
    """If Claude has had the best, the second best is no reason to speak again."""
    if not quotes:
        return Recalled(silence="all that matches was undone by a rewind")
    if is_sure:
        unseen = [quote for quote in quotes if quote.passage.address not in shown]
    else:
        cited = {address.session for address in shown}
        unseen = [quote for quote in quotes if quote.session.id not in cited]
    if quotes[0] not in unseen:
        return Recalled(silence="this session has already been told of the best match")
    return Recalled(unseen, is_sure)


def _in_context(store: Store, name: str) -> dict[int, int]:
    """What Claude can still see: the session, and those it was forked from, since a compaction."""
    visible: dict[int, int] = {}
    session = sessions.named(store, name)
    while session and session.id not in visible and len(visible) < _MOST_FORKS:
        visible[session.id] = passages.compacted(store, session.id)
        parent = None if visible[session.id] else session.parent
        session = sessions.get(store, parent) if parent else None
    return visible


def _is_in_context(quote: Quote, in_context: dict[int, int]) -> bool:
    return quote.session.id in in_context and quote.passage.number >= in_context[quote.session.id]


def _on_this_branch(store: Store, asked: Asked) -> dict[int, float]:
    """The last sessions on a feature branch are likelier than any to be about the same work."""
    branch = branch_of(Path(asked.project.folder))
    if branch in _TRUNKS:
        return {}
    latest = sessions.latest(store, asked.project.root, _BRANCH_SESSIONS + 1, branch)
    others = [session.id for session in latest if session.name != asked.session]
    return dict.fromkeys(others[:_BRANCH_SESSIONS], _BRANCH_FACTOR)
