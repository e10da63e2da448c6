"""Whether the best match is good enough to interrupt Claude with.

A rank says which passage is closest, not whether any is close.
"""

from collections.abc import Sequence
from math import log, sqrt
from typing import Literal, NamedTuple

from subcon.core.recall.query import Term
from subcon.core.recall.ranking import Ranking
from subcon.store.words import query_words

_LIKELY, _SURE = 4.25, 4.5
_LEADING = 5  # matches
_SENTENCE_WEIGHT = 25.0  # of a prompt of one sentence
_LENGTH_BIAS = 0.4
_VAGUE = 0.75
_SHORT_PROMPT = 8  # terms
_SHORT_FOLLOW_UP = 30  # characters
_KNOWS_AS_MUCH = 0.7

_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
_QUESTION_WORDS = ("why ", "what ", "how ", "where ", "which ", "who ", "did ")
_POLITE_REQUESTS = ("can ", "could ", "would ", "will ", "shall ", "please")
_ABOUT_THE_PAST = ("did we", "didn't we", "have we", "last time", "remember", "back then", "decide")


class Verdict(NamedTuple):
    confidence: Literal["sure", "likely", "none"]
    reason: str = ""  # for silence


def judge(prompt: str, terms: Sequence[Term], ranking: Ranking) -> Verdict:
    prompt = prompt.strip().lower()
    if not ranking.matches:
        has_own = ranking.in_context > 0
        return Verdict("none", f"no {'other ' * has_own}session of this project has its words")
    known = 0 if any(cue in prompt for cue in _ABOUT_THE_PAST) else ranking.in_context
    if known >= _KNOWS_AS_MUCH:
        return Verdict("none", "this session already knows as much about it as any other")
    if _is_answered(prompt, terms, ranking, is_fresh=not known):
        return Verdict("sure")
    if sum(term.is_topic for term in terms) < 2 or _is_stock_phrase(prompt, ranking):
        return Verdict("none", "the prompt says too little about a topic")
    strength = _strength(terms, ranking)
    if strength >= _LIKELY:
        return Verdict("sure" if strength >= _SURE else "likely")
    reason = f"the best match is too weak ({strength:.2f}, where {_LIKELY} is needed)"
    unknown = [term.word for term in terms if term.is_topic and term.word in ranking.unknown]
    return Verdict(
        "none", reason + f", and no session has: {', '.join(unknown[:5])}" * bool(unknown)
    )


def _is_answered(prompt: str, terms: Sequence[Term], ranking: Ranking, is_fresh: bool) -> bool:
    """A short prompt cannot score much. It is enough that one passage has all that it names."""
    if len(terms) > _SHORT_PROMPT:
        return False
    topics = {term.word for term in terms if term.is_topic}
    specific = {term.word for term in terms if term.is_topic and not term.is_ordinary}
    names = {term.word for term in terms if term.is_name}
    is_enough = len(specific) >= 3 or (specific and _is_question(prompt) and is_fresh)
    # One word alone could be chance, so then the ordinary ones have to be near it too.
    nearby = topics if len(specific) < 2 else specific
    return any(
        names & match.held
        or (is_enough and specific <= match.held and nearby <= match.held | match.near)
        for match in ranking.matches[:_LEADING]
    )


def _is_question(prompt: str) -> bool:
    is_asked = prompt.endswith(_QUESTION_MARKS) or prompt.startswith(_QUESTION_WORDS)
    return is_asked and not prompt.startswith(_POLITE_REQUESTS)


def _is_stock_phrase(prompt: str, ranking: Ranking) -> bool:
    """A few words that the user has said before in mid-session: steering, in any language."""
    return len(prompt) <= _SHORT_FOLLOW_UP and any(
        passage.kind == "prompt"
        and passage.number > 0
        and set(query_words(passage.text)) <= set(query_words(prompt))
        for _, passage, *_ in ranking.matches[:_LEADING]
    )


def _strength(terms: Sequence[Term], ranking: Ranking) -> float:
    """The best score, against what chance gives for such a prompt in a history of this size."""
    leading, asked = ranking.matches[:_LEADING], sum(ranking.weights.values())
    coverage = max(ranking.weight_of(match.held, match.near) for match in leading) / asked
    length = max(1, asked / _SENTENCE_WEIGHT)
    # A word that is new to the history is what a short prompt is about, and detail in a long one.
    known = max(0, 1 - ranking.weight_of(frozenset(ranking.unknown)) / asked) ** (0.5 / length)
    specific = {term.word for term in terms if term.is_topic and not term.is_ordinary}
    is_vague = all(len(match.held & specific) < 2 for match in leading)
    chance = sqrt(log(ranking.passages)) * length**_LENGTH_BIAS
    return float(leading[0].score * sqrt(coverage) * known / chance * (_VAGUE if is_vague else 1))
