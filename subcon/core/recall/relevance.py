"""Whether the best match is good enough to interrupt Claude with.

A rank says which passage is closest, not whether any is close.
"""

from collections.abc import Callable, Sequence
from math import log, sqrt
from typing import Literal, NamedTuple

from subcon.core.recall.query import Term
from subcon.core.recall.ranking import FAIR_MARGIN, NOT_CLOSE, Ranking
from subcon.store.words import query_words

_SURE = 4.25
_LIKELY = 3.75  # enough for a hint, to someone who has asked a question
_WORTH_ASKING, _BEYOND_DOUBT = 2.5, 6.0  # strengths between which meaning can tip the scale
_MARGIN_WEIGHT = 10.0
_LEADING = 3  # matches
_SENTENCE_WEIGHT = 25.0  # of a prompt of one sentence
_LENGTH_BIAS = 0.4
_VAGUE = 0.8
_RIVAL, _USUAL_LEAD, _WIDEST_LEAD = 3, 1.3, 2.0  # over the session that many places behind
_SHORT_PROMPT = 8  # terms
_SHORT_FOLLOW_UP = 30  # characters
_NEW_TOPIC, _KNOWS_AS_MUCH = 0.4, 0.8

_QUESTION_MARKS = ("?", "\N{FULLWIDTH QUESTION MARK}", "\N{ARABIC QUESTION MARK}")
_QUESTION_WORDS = ("why ", "what ", "how ", "where ", "which ", "who ", "did ")
_POLITE_REQUESTS = ("can ", "could ", "would ", "will ", "shall ", "please")
_ABOUT_THE_PAST = ("did we", "didn't we", "have we", "last time", "remember", "back then")


class Verdict(NamedTuple):
    confidence: Literal["sure", "likely", "none"]
    reason: str = ""  # for silence


def judge(
    prompt: str, terms: Sequence[Term], ranking: Ranking, by_meaning: Callable[[], Ranking]
) -> Verdict:
    """`ranking` is by words. `by_meaning` is costly, and is the same if there is no model."""
    prompt = prompt.strip().lower()
    is_about_the_past = any(cue in prompt for cue in _ABOUT_THE_PAST)
    known = 0 if is_about_the_past else ranking.in_context
    if known >= _KNOWS_AS_MUCH:
        return Verdict("none", "this session already knows as much about it as any other")
    is_short = len(terms) <= _SHORT_PROMPT
    # In the middle of a topic, a question is about that and not about the past.
    asks = is_short and not known and _is_question(prompt)
    if is_short and _is_answered(terms, ranking, asks=asks):
        return Verdict("sure")
    if sum(term.is_topic for term in terms) < 2 or _is_stock_phrase(prompt, ranking):
        return Verdict("none", "the prompt says too little about a topic")

    strength, needed = _strength(ranking) if ranking.matches else 0, _LIKELY if asks else _SURE
    # A long prompt is close to much by chance, and one in the middle of a topic to that topic.
    may_change = (
        known < _NEW_TOPIC and (is_short or strength >= _WORTH_ASKING) and strength < _BEYOND_DOUBT
    )
    if may_change and (is_about_the_past or not by_meaning().closest_is_in_context):
        strength = _with_meaning(strength, ranking, by_meaning(), is_short=is_short)
    if strength >= needed:
        return Verdict("sure" if strength >= _SURE else "likely")
    if not ranking.matches:
        return Verdict("none", "no earlier session of this project has its words")
    reason = f"the best match is too weak ({strength:.2f}, where {needed} is needed)"
    if unknown := [word for word in ranking.unknown if word in ranking.specific]:
        reason += f", and no session has: {', '.join(unknown[:5])}"
    return Verdict("none", reason)


def _is_question(prompt: str) -> bool:
    is_asked = prompt.endswith(_QUESTION_MARKS) or prompt.startswith(_QUESTION_WORDS)
    return is_asked and not prompt.startswith(_POLITE_REQUESTS)


def _is_answered(terms: Sequence[Term], ranking: Ranking, *, asks: bool) -> bool:
    """A short prompt cannot score much. It is enough that one passage has all that it names."""
    specific, names = ranking.specific, {term.word for term in terms if term.is_name}
    is_enough = len(specific) >= (1 if asks else 3)
    # One word alone could be chance, so then the ordinary ones have to be near it too.
    nearby = {term.word for term in terms if term.is_topic} if len(specific) < 2 else specific
    return any(
        names & match.held
        or (is_enough and specific <= match.held and nearby <= match.held | match.near)
        for match in ranking.matches[:_LEADING]
    )


def _is_stock_phrase(prompt: str, ranking: Ranking) -> bool:
    """A few words that the user has said before in mid-session: steering, in any language."""
    return len(prompt) <= _SHORT_FOLLOW_UP and any(
        passage.kind == "prompt"
        and passage.number > 0
        and set(query_words(passage.text)) <= set(query_words(prompt))
        for _, passage, *_ in ranking.matches[:_LEADING]
    )


def _strength(ranking: Ranking) -> float:
    """The best score, against what chance gives such a prompt in a history of this size."""
    leading, asked = ranking.matches[:_LEADING], ranking.weight_of(ranking.weights)
    length = max(1, asked / _SENTENCE_WEIGHT)
    strength = leading[0].score * sqrt(max(map(ranking.coverage, leading)))
    # A word that is new to the history is what a short prompt is about, and detail in a long one.
    strength *= max(0, 1 - ranking.weight_of(ranking.unknown) / asked) ** (0.5 / length)
    # A long prompt shares some words with many sessions, so one has to stand out from the rest.
    strength *= (_lead(ranking) / _USUAL_LEAD) ** (0.5 - 0.5 / length)
    if _is_vague(ranking):
        strength *= _VAGUE**length
    return float(strength / (sqrt(log(ranking.passages)) * length**_LENGTH_BIAS))


def _is_vague(ranking: Ranking) -> bool:
    """Does no leading passage, nor those of the best session together, have two specific words?"""
    leading = ranking.matches[:_LEADING]
    together = {word for m in leading if m.session == leading[0].session for word in m.held}
    return all(
        len(words & ranking.specific) < 2 for words in (together, *(m.held for m in leading))
    )


def _with_meaning(strength: float, by_words: Ranking, blended: Ranking, *, is_short: bool) -> float:
    margin = max((match.margin for match in blended.matches[:_LEADING]), default=NOT_CLOSE)
    if margin == NOT_CLOSE:
        return strength
    length = max(1, by_words.weight_of(by_words.weights) / _SENTENCE_WEIGHT)
    shift = _MARGIN_WEIGHT * (margin + FAIR_MARGIN) / length**2
    # Meaning has nothing to say against a pasted error, or anything else without a vector.
    unembedded = {match.passage for match in blended.matches if match.margin == NOT_CLOSE}
    is_unjudged = any(match.passage in unembedded for match in by_words.matches[:1])
    strength += max(0, shift) if is_unjudged else shift
    return max(strength, _SURE) if is_short and margin >= 0 else strength


def _lead(ranking: Ranking) -> float:
    by_session = {match.session.id: match.score for match in reversed(ranking.matches)}
    best, *rivals = sorted(by_session.values(), reverse=True)
    return min(_WIDEST_LEAD, best / rivals[_RIVAL - 1]) if len(rivals) >= _RIVAL else _WIDEST_LEAD
