"""What has failed since it last worked: an agent as a whole, or one session's batches."""

import time
from typing import NamedTuple

from subcon.errors import AgentError
from subcon.store.database import Store

WHOLE_AGENT = None
_LONGEST_BACKOFF = 900


class Failure(NamedTuple):
    tries: int
    time: float
    retry_after: float
    problem: str
    lasting: bool

    @property
    def seconds_left(self) -> float:
        """Until the next try. A failure in the future means that the clock has been set back."""
        backoff: float = min(2 ** min(self.tries, 20), _LONGEST_BACKOFF)
        elapsed = time.time() - self.time
        return 0 if elapsed < 0 else max(0, max(backoff, self.retry_after) - elapsed)


def of_agent(store: Store, agent: int) -> dict[int | None, Failure]:
    """By session, `WHOLE_AGENT` first. A session with nothing left to send has no failure."""
    rows = store.execute(
        "SELECT session, tries, time, retry_after, problem, lasting FROM failures f"
        " WHERE agent = ? AND (session IS NULL OR EXISTS"
        " (SELECT 1 FROM outbox WHERE (agent, session) = (f.agent, f.session))) ORDER BY session",
        (agent,),
    )
    return {session: Failure(*rest) for session, *rest in rows}


def record(store: Store, agent: int, session: int | None, error: AgentError) -> None:
    # The session may have been forgotten meanwhile.
    store.execute(
        "INSERT INTO failures SELECT ?1, ?2, 1, ?3, ?4, ?5, ?6"
        " WHERE ?2 IS NULL OR ?2 IN (SELECT id FROM sessions)"
        " ON CONFLICT (agent, coalesce(session, 0)) DO UPDATE"
        " SET (tries, time, retry_after, problem, lasting) = (tries + 1, ?3, ?4, ?5, ?6)",
        (agent, session, time.time(), error.retry_after, str(error), error.lasting),
    )


def clear(store: Store, agent: int, session: int | None = WHOLE_AGENT) -> None:
    """A session's success speaks for the agent too."""
    query = "DELETE FROM failures WHERE agent = ? AND (session IS NULL OR session = ?)"
    store.execute(query, (agent, session))
