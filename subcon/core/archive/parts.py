"""An export's sessions in parts, redacted and analysed on all cores. None of it needs a store."""

from collections.abc import Generator, Iterable
from typing import NamedTuple

from subcon.core.archive.format import SessionRecord
from subcon.core.capture.history import WORTH_PROCESSES
from subcon.core.capture.ingest import CHARACTERS_AT_ONCE, characters_in
from subcon.core.projects import Project
from subcon.groups import groups_of
from subcon.parallel import ahead, process_pool
from subcon.redaction.kingfisher import compile_rules
from subcon.store.analysis import Analysis, Content, analyses_of
from subcon.transcript.finish import finish
from subcon.values import Message


class Part(NamedTuple):
    """Some of a session's messages."""

    record: SessionRecord
    project: Project
    messages: list[Message]
    sent: set[str]  # entries


class Finished(NamedTuple):
    """A transaction's worth of parts."""

    parts: list[Part]
    analyses: dict[Content, Analysis]


def finished(parts: Iterable[Part], size: int) -> Generator[Finished, None, None]:
    """`size` is the export's, in bytes."""
    tasks = groups_of(parts, lambda part: characters_in(part.messages), CHARACTERS_AT_ONCE)
    if size < WORTH_PROCESSES:
        yield from map(_finish, tasks)
        return
    compile_rules()  # or each process would
    with process_pool() as pool:
        yield from (future.result() for future in ahead(pool.submit(_finish, t) for t in tasks))


def _finish(raw: list[Part]) -> Finished:
    parts = [part._replace(messages=finish(part.messages)) for part in raw]
    return Finished(parts, analyses_of(message for part in parts for message in part.messages))
