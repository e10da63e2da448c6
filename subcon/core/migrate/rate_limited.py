"""A Letta server for bulk work: few requests, within its rate limit, and none after an outage."""

import threading
from collections.abc import Callable
from functools import cached_property, partial
from time import monotonic
from typing import TypeVar

from subcon.backends.letta.server import Server
from subcon.core.letta.setup import connect
from subcon.errors import AgentError, SubconError, ThrottledError
from subcon.settings import Settings

_TRIES_WHEN_THROTTLED = 8

T = TypeVar("T")


class RateLimitedServer:
    """Several threads may share one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._owners: dict[str, str] = {}  # of the conversations that have been listed
        self._by_summary: dict[tuple[str, str], str] = {}
        self._listed: set[str] = set()
        self._stopped = threading.Event()
        self._reason = "Interrupted."
        self._pause_until = 0.0

    @cached_property
    def _server(self) -> Server:
        return connect(self._settings)

    def list_conversations(self, agent: str) -> None:
        after = None
        while agent not in self._listed:
            page = self._request(partial(self._page, agent, after))
            # A server that ignored the cursor would send the same page for ever.
            if not page or page[-1][0] == after:
                self._listed.add(agent)
            for conversation, summary in page:
                self._owners[conversation] = agent
                self._by_summary[agent, summary] = after = conversation

    def owner_of(self, conversation: str) -> str | None:
        listed = self._owners.get(conversation)
        return listed or self._request(lambda: self._server.owner_of(conversation))

    def create_once(self, agent: str, summary: str) -> str:
        """A conversation with this summary. A run that was cut short may have made it already."""
        if (agent, summary) not in self._by_summary:
            created = self._request(lambda: self._server.create_conversation(agent, summary))
            self._by_summary[agent, summary] = created
        return self._by_summary[agent, summary]

    def stop(self) -> None:
        self._stopped.set()

    def _page(self, agent: str, after: str | None) -> list[tuple[str, str]]:
        return self._server.conversations(agent, after)

    def _request(self, send: Callable[[], T]) -> T:
        """A rate limit pauses every thread; any other failure stops them all."""
        for tries in range(1, _TRIES_WHEN_THROTTLED + 1):
            if self._stopped.wait(max(0, self._pause_until - monotonic())):
                break
            try:
                return send()
            except AgentError as error:
                self._reason = str(error)
                if not isinstance(error, ThrottledError):
                    break
                self._pause_until = monotonic() + (error.retry_after or 2**tries / 4)
        self.stop()
        raise SubconError(f"{self._reason} Run the command again to go on.")
