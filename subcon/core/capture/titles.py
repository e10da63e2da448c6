"""What to call a session: the best that it has offered so far."""

from collections.abc import Sequence
from enum import IntEnum

from subcon.core.recall.topics import topic_of
from subcon.markup import one_line
from subcon.store import journal, sessions
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.values import ABOUT, FORGOTTEN, WITHHELD, Message

_CHARACTERS = 160
_WORDS_OF_A_TOPIC = 3


class _Rank(IntEnum):
    FIRST_REPLY = 1
    FRAGMENT = 2
    FIRST_REQUEST = 3
    CLIENTS_TITLE = 4
    USERS_NAME = 5


def offer_titles(store: Store, session: Session, messages: Sequence[Message]) -> None:
    """Of requests the first counts, and of titles and names the last."""
    offered: set[_Rank] = set()
    for message in messages:
        if ABOUT in message.entry:
            # Older clients write a session's title as a summary, often into another session's file.
            for other in summarised_by(store, message):
                if not other.has_hidden and message.text != WITHHELD:
                    _offer(store, other, message.text, _Rank.CLIENTS_TITLE)
        elif message.kind in ("title", "name"):
            rank = _Rank.USERS_NAME if message.kind == "name" else _Rank.CLIENTS_TITLE
            _offer(store, session, message.text, rank)
        elif _Rank.FIRST_REQUEST not in offered and (text := _gist(message)):
            rank = _rank_of(message, text)
            if rank not in offered:
                offered.add(rank)
                _offer(store, session, text, rank)


def retitle(store: Store, session: Session) -> None:
    """From what is stored of it now."""
    sessions.drop_title(store, session.id)
    for messages in journal.read(store, session.id):
        offer_titles(store, session, [m for m in messages if m.text not in (FORGOTTEN, WITHHELD)])


def summarised_by(store: Store, summary: Message) -> list[Session]:
    holders = journal.sessions_holding(store, [summary.entry.partition(ABOUT)[0]])
    return list(sessions.some(store, holders))


def _offer(store: Store, session: Session, text: str, rank: _Rank) -> None:
    title = one_line(text, _CHARACTERS)
    sessions.offer_title(store, session.id, title, rank, replaces=rank >= _Rank.CLIENTS_TITLE)


def _gist(message: Message) -> str:
    if message.kind in ("plan", "reply"):
        heading = message.text.strip().partition("\n")[0].lstrip("# ")
        return heading.removeprefix("Plan:").strip()
    return topic_of(message)


def _rank_of(message: Message, text: str) -> _Rank:
    if message.kind == "reply":
        return _Rank.FIRST_REPLY
    is_fragment = text.isascii() and len(text.split()) < _WORDS_OF_A_TOPIC
    return _Rank.FRAGMENT if is_fragment and message.kind == "prompt" else _Rank.FIRST_REQUEST
