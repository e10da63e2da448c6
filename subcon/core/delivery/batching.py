"""Which pending messages go next, and the documents that carry them."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby, islice
from typing import NamedTuple

from subcon.core.projects import project_name
from subcon.core.recall.common_words import is_small_talk
from subcon.store import outbox
from subcon.store.database import Store
from subcon.store.sessions import Session
from subcon.transcript import documents
from subcon.values import Message, ToolMode

_SHORT_REPLY = 300
_MOST_TRIVIAL = 50


class Load(NamedTuple):
    documents: tuple[str, ...]
    messages: list[int]
    tools: ToolMode


def next_load(
    store: Store, agent: int, session: Session, piggybacked: Sequence[Session] = ()
) -> Load:
    """One batch of a session's waiting messages. `piggybacked` add theirs if there is room."""
    texts: list[str] = []
    ids: list[int] = []
    tools: ToolMode = "off"
    for member in (session, *piggybacked):
        if not (waiting := outbox.waiting(store, agent, member.id)):
            continue
        mode, group = next(groupby(waiting, key=lambda pending: pending.tools))
        alike = list(group)
        room = documents.BATCH_CHARACTERS - sum(map(len, texts))
        text, count = documents.batch(
            *_heading(member), (pending.message for pending in alike), room
        )
        if count:
            tools = mode if member is session else tools
            texts.insert(0, text)  # the piggybacked have waited longer
            ids += [pending.id for pending in alike[:count]]
    return Load(tuple(texts), ids, tools)


def greeting(session: Session) -> str:
    started = datetime.fromtimestamp(session.started, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return documents.session_start(*_heading(session), session.folder, started)


def count_batches(session: Session, messages: Iterable[Message]) -> int:
    """How many agent turns it takes to send some of a session's messages."""
    rest = iter(messages)
    pending: list[Message] = []
    batches = 0
    while pending := pending + list(islice(rest, 1000 - len(pending))):
        del pending[: documents.batch(*_heading(session), pending)[1]]
        batches += 1
    return batches


def is_trivial(store: Store, agent: int, session: Session) -> bool:
    """Is all that waits a little small talk, such as "thanks" and a short reply?"""
    waiting = outbox.waiting(store, agent, session.id, _MOST_TRIVIAL)
    return len(waiting) < _MOST_TRIVIAL and all(_is_slight(pending.message) for pending in waiting)


def _is_slight(message: Message) -> bool:
    if message.kind == "prompt":
        return is_small_talk(message.text)
    return (
        message.kind in ("reply", "thinking", "event", "cutoff", "command")
        and len(message.text) < _SHORT_REPLY
    )


def _heading(session: Session) -> tuple[str, str]:
    return session.name, project_name(session.root)
