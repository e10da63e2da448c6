"""Finding past sessions by what was said and done in them."""

import os
import shlex
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from subcon.clients.registry import CLIENTS
from subcon.core.notices import untold
from subcon.core.recall.meaning import Meaning
from subcon.core.recall.outcome import outcome
from subcon.core.recall.query import Term, terms_of
from subcon.core.recall.quoting import lines_of
from subcon.core.recall.ranking import Match, rank, wanted
from subcon.core.recall.references import reference
from subcon.home import Home
from subcon.settings import Settings
from subcon.store import cursors, journal, listing, sessions
from subcon.store.cutting import cut
from subcon.store.database import Store, existing_store
from subcon.store.listing import Filters
from subcon.store.passages import Passage
from subcon.store.sessions import Session
from subcon.store.shortlist import Effort, Lead, Scope, shortlist

if TYPE_CHECKING:
    from subcon.core.recall.closeness import Closeness

EXCERPT_CHARACTERS = 1200
_INDEX_ROWS, _TOOL_ROWS = 16_000, 4_000
_FEWEST_PASSAGES, _PASSAGES_PER_HIT = 150, 15
_TOOL_SHARE = 3  # times fewer tool rows are listed, as only a session's best one counts
_RUNNERS_UP, _RUNNER_UP_WEIGHT = 2, 0.3
_TOOL_WEIGHT = 0.25  # a pasted error finds its session, but a file dump outranks no conversation
_WEAKEST_HIT = 0.4  # of the best hit's score
_WEAKEST_PASSAGE = 0.4  # of the score of its session's best


class Hit(NamedTuple):
    session_id: str
    date: str
    project: str
    title: str
    excerpt: str
    score: float
    client: str
    branch: str
    ref: str  # of the passage that matches best
    resume: str | None  # the command, while the transcript exists


class Results(NamedTuple):
    hits: list[Hit]
    roots: set[str]  # what to highlight
    problems: Sequence[str] = ()


class _Found(NamedTuple):
    """What matches in one session."""

    session: int
    said: list[Match]
    done: Lead | None

    @property
    def said_score(self) -> float:
        best, *others = [match.score for match in self.said[: 1 + _RUNNERS_UP]] or [0]
        return best + _RUNNER_UP_WEIGHT * sum(others)

    @property
    def score(self) -> float:
        return self.said_score + (_TOOL_WEIGHT * self.done.score if self.done else 0)

    def words(self, terms: Sequence[Term]) -> set[str]:
        done = self.done.held if self.done else 0
        in_tools = {term.word for bit, term in enumerate(terms) if done >> bit & 1}
        return in_tools.union(*(match.held for match in self.said))


def search(home: Home, settings: Settings, query: str, filters: Filters, limit: int) -> Results:
    root = filters.root
    with existing_store(home.journal) as store:
        project = sessions.project_id(store, root) if store and root else None
        if not store or (root and not project) or not (terms := terms_of(store, query)):
            return Results([], set())
        scope = Scope(
            project, set(listing.matching(store, filters)) if filters.narrows_project else None
        )
        meaning = Meaning(home, settings)
        closeness = meaning.closeness(store, query, scope)
        found = _strong(_find(store, terms, scope, limit, closeness), terms)
        hits = [_hit(store, each, terms) for each in found[:limit]]
        return Results(hits, {term.root for term in terms}, untold(home, "", meaning.problems))


def _find(
    store: Store, terms: Sequence[Term], scope: Scope, limit: int, closeness: "Closeness | None"
) -> list[_Found]:
    count = max(_FEWEST_PASSAGES, _PASSAGES_PER_HIT * limit)
    said: dict[int, list[Match]] = defaultdict(list)
    for match in rank(store, terms, scope, Effort(_INDEX_ROWS, count), closeness).matches:
        said[match.session.id].append(match)
    effort = Effort(_TOOL_ROWS, count // _TOOL_SHARE)
    leads = shortlist(store, "done", wanted(terms), scope, effort).leads
    done = {lead.place[0]: lead for lead in sorted(leads)}
    found = [_Found(id, said[id], done.get(id)) for id in {*said, *done}]
    return sorted(found, key=lambda each: (each.score, each.session), reverse=True)


def _strong(found: list[_Found], terms: Sequence[Term]) -> list[_Found]:
    """Those that hold every topic, or come near the best by some topic or by meaning."""
    topics = {term.word for term in terms if term.is_topic} or {term.word for term in terms}
    return [
        each
        for each in found
        if ((held := topics & each.words(terms)) or any(match.is_close for match in each.said))
        and (held == topics or each.score >= _WEAKEST_HIT * found[0].score)
    ]


def _hit(store: Store, found: _Found, terms: Sequence[Term]) -> Hit:
    session = sessions.get(store, found.session)
    if found.done and found.said_score <= _TOOL_WEIGHT * found.done.score:
        excerpt = _best_part(journal.numbered(store, *found.done.place).text, terms)
        place = (found.done.place[1], 0)
    else:
        passages = _fitting(store, found.said)
        excerpt = "\n".join(lines_of(passages, session.client))
        place = (passages[0].message, passages[0].offset)
    date = time.strftime("%Y-%m-%d", time.localtime(session.updated))
    return Hit(
        *(session.name, date, session.root, session.title, excerpt, round(found.score, 2)),
        client=session.client,
        branch=session.branch,
        ref=reference(listing.short_id(store, session.name), *place),
        resume=_resume_command(store, session),
    )


def _resume_command(store: Store, session: Session) -> str | None:
    bookmark = cursors.bookmark(store, session.name)
    if not (bookmark and os.path.exists(bookmark.path)):
        return None
    return shlex.join(CLIENTS[session.client].resume_command(session.name))


def _fitting(store: Store, matches: Sequence[Match]) -> list[Passage]:
    best = matches[0]
    close = [match.passage for match in matches if match.score >= _WEAKEST_PASSAGE * best.score]
    chosen = [best.passage]
    for passage in dict.fromkeys([*close[1:], *outcome(store, best.passage)]):
        is_new = all(passage.text != other.text for other in chosen)
        if (
            is_new
            and len("\n".join(lines_of([*chosen, passage], best.session.client)))
            <= EXCERPT_CHARACTERS
        ):
            chosen.append(passage)
    return chosen


def _best_part(text: str, terms: Sequence[Term]) -> str:
    parts = [text[span.start : span.stop] for span in cut(text)]
    best = max(parts, key=lambda part: sum(t.root in part.lower() for t in terms), default="")
    return " ".join(best.split())
