"""Whether a match is good enough to interrupt Claude with.

A rank says which session is closest, not whether any is close. This asks how surprising a match
would be by chance. Surprise is measured against the other sessions, smoothed by a prior for small
histories, and must outweigh the number of places where chance could have struck. That is what
lets one threshold serve three sessions and five thousand.
"""

from collections import defaultdict
from math import log, sqrt

from subcon.core.recall.common_words import is_ordinary
from subcon.core.recall.ranking import Match, Ranking, Term

# The chance that a passage holds a given word, before there is a history to measure it in.
_RARE_CHANCE, _ORDINARY_CHANCE = 0.002, 0.03
_PRIOR_PASSAGES = 200
_EXCHANGE = 3  # passages in a row

_ANSWERS_QUESTION = 3.0
_SHARES_TOPIC = 9.0
_TOPIC_WORDS = 4


def is_relevant(ranking: Ranking, match: Match) -> bool:
    """Either one exchange holds most of the prompt, or the session dwells on much of it."""
    own_passages = ranking.sizes[match.key][0]
    exchanges: dict[int, list[float]] = defaultdict(list)
    asked = dwelling = 0.0
    for term in ranking.terms:
        numbers = match.rows.get(term.word, [])
        chance = _chance(term, len(numbers), ranking.passages - own_passages)
        surprise = max(0, -log(chance * _EXCHANGE))
        asked += surprise
        # A word in three passages counts in full; one that only passes by counts a third.
        dwelling -= log(1 - (1 - chance) ** own_passages) * min(len(numbers), 3) / 3
        for start in {number - back for number in numbers for back in range(_EXCHANGE)}:
            exchanges[start].append(surprise)

    best = max(exchanges.values(), key=sum)
    found, luck = sum(best), log(ranking.passages)
    if len(best) > 1 and asked and (found - luck) * (found / asked) ** 2 >= _ANSWERS_QUESTION:
        return True
    evidence = (found + 3 * dwelling - 2 * luck) / sqrt(len(ranking.terms))
    return len(match.rows) >= _TOPIC_WORDS and evidence >= _SHARES_TOPIC


def _chance(term: Term, own: int, other_passages: int) -> float:
    elsewhere = min(max(0, term.passages - own), other_passages)
    chance = (elsewhere + _PRIOR_PASSAGES * _RARE_CHANCE) / (other_passages + _PRIOR_PASSAGES)
    return max(chance, _ORDINARY_CHANCE) if is_ordinary(term.word) else chance
