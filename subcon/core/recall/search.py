"""Finding past sessions by what was said and done in them."""

import time
from typing import NamedTuple

from subcon.core.recall import excerpts
from subcon.core.recall.common_words import GRAMMAR, root_of
from subcon.core.recall.ranking import Match, Ranking, distinct_terms
from subcon.home import Home
from subcon.markup import one_line
from subcon.store import index, journal, sessions
from subcon.store.database import Store, existing_store
from subcon.store.words import query_words

_ROW_BUDGET = 100_000
_CANDIDATES = 30
_TOOL_WEIGHT = 0.25  # a pasted error finds its session, but a file dump outranks no conversation
_EXCERPT_CHARACTERS = 220


class Hit(NamedTuple):
    session_id: str
    date: str
    project: str
    title: str
    excerpt: str
    score: float


class Results(NamedTuple):
    hits: list[Hit]
    roots: set[str]  # what to highlight


def search(home: Home, query: str, root: str | None, since: float | None, limit: int) -> Results:
    """Search one project, or all of them if `root` is None."""
    words = query_words(query)
    words = distinct_terms([word for word in words if word not in GRAMMAR] or words)
    roots = {root_of(word) for word in words}
    with existing_store(home.journal) as store:
        project = sessions.project_id(store, root) if store and root else None
        if not store or not words or (root and not project):
            return Results([], roots)
        recent = sessions.ids_since(store, since) if since else None

        def best(table: index.Table) -> dict[int, Match]:
            matches = Ranking(store, table, project, words, _ROW_BUDGET).best(
                max(_CANDIDATES, 2 * limit),
                lambda key: recent is None or index.session_of(key) in recent,
            )
            return {match.key: match for match in matches}

        said, done = best("said"), best("done")
        scores = {key: match.score for key, match in said.items()}
        for key, match in done.items():
            scores[key] = scores.get(key, 0) + _TOOL_WEIGHT * match.score
        keys = sorted(scores, key=lambda key: (scores[key], key), reverse=True)[:limit]
        return Results(
            [_hit(store, k, scores[k], said.get(k), done.get(k), roots) for k in keys], roots
        )


def _hit(
    store: Store, key: int, score: float, said: Match | None, done: Match | None, roots: set[str]
) -> Hit:
    session = sessions.get(store, index.session_of(key))
    text = ""
    if done and (not said or said.score < _TOOL_WEIGHT * done.score):
        text = journal.numbered(store, session.id, done.best).text
    elif said:
        message, *following = journal.said_around(store, session.id, said.best, before=0, after=1)
        text = excerpts.near(message, said.best)
        if len(text) < _EXCERPT_CHARACTERS // 2:
            text = " … ".join([text, *(after.text[:_EXCERPT_CHARACTERS] for after in following)])
    excerpt = excerpts.window(" ".join(text.split()), roots, _EXCERPT_CHARACTERS)
    date = time.strftime("%Y-%m-%d", time.localtime(session.updated))
    return Hit(
        session.name, date, session.root, one_line(session.title, 78), excerpt, round(score, 2)
    )
