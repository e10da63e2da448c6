"""The pinned facts that a prompt touches."""

from collections.abc import Sequence

from subcon.core.recall.query import Term
from subcon.store import pins
from subcon.store.database import Store
from subcon.store.pins import Pin
from subcon.store.words import english_stems, query_words

_ENOUGH = 2  # one distinctive word, or two that any project might use


def pins_touched(store: Store, root: str, terms: Sequence[Term]) -> list[Pin]:
    """The most touched first, and of equals the newest."""
    topics = [term for term in terms if term.is_topic]
    if not (topics and (candidates := pins.read(store, root))):
        return []
    words = {pin: query_words(pin.text) for pin in candidates}
    vocabulary = list({term.word for term in topics}.union(*words.values()))
    stem = dict(zip(vocabulary, english_stems(vocabulary), strict=True))

    def touch(pin: Pin) -> int:
        stems = {stem[word] for word in words[pin]}
        foreign = [word for word in words[pin] if not word.isascii()]
        return sum(
            1 if term.is_ordinary else _ENOUGH
            for term in topics
            if stem[term.word] in stems or any(word.startswith(term.root) for word in foreign)
        )

    scores = {pin: touch(pin) for pin in candidates}
    return sorted(
        (pin for pin in candidates if scores[pin] >= _ENOUGH), key=lambda pin: -scores[pin]
    )
