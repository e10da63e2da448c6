"""One WebSocket to an App Server: requests with their answers, and the events in between."""

import json
import re
import time
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, TypeVar, get_args
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import msgspec
from websockets.exceptions import InvalidProxy, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection, connect

from subcon.backends.letta import failures
from subcon.backends.letta.app_server.frames import Envelope, Event, Info
from subcon.errors import AgentError, RefusedError
from subcon.settings import is_websocket

PROTOCOL_VERSION = 1
REQUEST_SECONDS = 20  # the server does not answer a command that it does not know
_CONNECT_SECONDS = 10
_LARGEST_FRAME = 64 * 2**20
_EVENT_TYPES = {event.__struct_config__.tag for event in get_args(Event)}
_NOT_HERE = re.compile(r"^(Agent|Conversation) \S+ (not found|belongs to)|^404\b")

T = TypeVar("T")


class Connection:
    def __init__(self, url: str, socket: ClientConnection) -> None:
        self.url = url
        self.events: deque[Event] = deque()  # received, and not yet taken
        self._socket = socket

    def tell(self, command: str, **fields: object) -> None:
        try:
            self._socket.send(json.dumps({"type": command, **fields}))
        except (WebSocketException, OSError) as error:
            raise failures.broken(self.url) from error

    def ask(self, command: str, answer: type[T], about: str = "", **fields: object) -> T:
        """`about` names what the server lacks, if that is its answer."""
        return next(self.answers(command, answer, about, **fields))

    def answers(
        self, command: str, answer: type[T], about: str = "", **fields: object
    ) -> Iterator[T]:
        """As `ask`, for a command that is answered in several frames."""
        request = str(uuid.uuid4())
        self.tell(command, request_id=request, **fields)
        deadline = time.monotonic() + REQUEST_SECONDS
        while received := self._receive(deadline):
            envelope, frame = received
            if envelope.request_id != request:
                continue
            if not (envelope.success and envelope.accepted):
                raise self._refusal(envelope.error, about)
            yield self._decode(frame, answer)
        raise failures.no_answer(self.url)

    def next_event(self, deadline: float) -> Event | None:
        """None once the deadline has passed."""
        while not self.events:
            if not self._receive(deadline):
                return None
        return self.events.popleft()

    def _receive(self, deadline: float) -> tuple[Envelope, str | bytes] | None:
        if (seconds := deadline - time.monotonic()) <= 0:
            return None
        try:
            frame = self._socket.recv(seconds)
        except TimeoutError:
            return None
        except (WebSocketException, OSError) as error:
            raise failures.broken(self.url) from error
        envelope = self._decode(frame, Envelope)
        if envelope.type in _EVENT_TYPES:
            self.events.append(self._decode(frame, Event))  # type: ignore[arg-type]
        return envelope, frame

    def _decode(self, frame: str | bytes, form: type[T]) -> T:
        try:
            # msgspec's own parser refuses half a surrogate pair, which a streamed piece can end in.
            return msgspec.convert(json.loads(frame), form)
        except ValueError as error:
            raise failures.not_letta(self.url) from error

    def _refusal(self, error: object, about: str) -> AgentError:
        if about and _NOT_HERE.search(str(error)):
            return failures.missing(self.url, about)
        return RefusedError(f"{self.url} answered: {failures.reason(error)}")


class Address(NamedTuple):
    """A connection takes milliseconds, so each piece of work has its own and none goes stale."""

    url: str
    token: str | None

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        with ExitStack() as stack:
            with failures.before_sending():
                connection = Connection(self.url, self._open(stack))
                self._require_known(connection.ask("app_server_info", Info))
            yield connection

    def ask(self, command: str, answer: type[T], about: str = "", **fields: object) -> T:
        with self.connected() as connection:
            return connection.ask(command, answer, about, **fields)

    def _open(self, stack: ExitStack) -> ClientConnection:
        has_path = is_websocket(self.url) and urlsplit(self.url).path
        endpoint = re.sub("^http", "ws", self.url) + ("" if has_path else "/ws")
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            return stack.enter_context(
                connect(
                    endpoint,
                    additional_headers=headers,
                    proxy=_proxy_for(endpoint),
                    open_timeout=_CONNECT_SECONDS,
                    close_timeout=1,
                    max_size=_LARGEST_FRAME,
                    max_queue=None,  # or the server's pings would go unanswered while a tool runs
                )
            )
        except InvalidStatus as error:
            raise self._from_status(error.response.status_code) from error
        except InvalidProxy as error:
            raise failures.bad_proxy(self.url) from error
        except (WebSocketException, OSError, ValueError) as error:
            raise failures.unreachable(self.url) from error

    def _from_status(self, status: int) -> AgentError:
        if status in (401, 403):
            return failures.key_refused(self.url, self.token, status)
        return failures.unreachable(self.url) if status >= 500 else failures.not_letta(self.url)

    def _require_known(self, info: Info) -> None:
        if info.protocol_version != PROTOCOL_VERSION:
            raise RefusedError(
                f"{self.url} speaks version {info.protocol_version} of the App Server's protocol,"
                f" and subcon version {PROTOCOL_VERSION}. Upgrade subcon, or run letta 0.34.12.",
                lasting=True,
            )


def _proxy_for(endpoint: str) -> str | None:
    """The proxy that httpx would take, since websockets overlooks ALL_PROXY. None for loopback."""
    parts, proxies = urlsplit(endpoint), getproxies()
    if parts.hostname in ("localhost", "127.0.0.1", "::1") or proxy_bypass(parts.netloc):
        return None
    proxy = proxies.get(parts.scheme.replace("ws", "http")) or proxies.get("all")
    return proxy and proxy.replace("socks5://", "socks5h://")  # the proxy looks the name up
