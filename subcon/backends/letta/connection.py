"""A client for one Letta server, and what its failures mean to a user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from time import time

import httpx
from letta_client import APIError, APIStatusError, APITimeoutError, Letta

from subcon.errors import (
    AgentError,
    KeyRefusedError,
    MissingError,
    RefusedError,
    RejectedError,
    ThrottledError,
)
from subcon.markup import one_line
from subcon.redaction.redact import redact

REQUEST_TIMEOUT = httpx.Timeout(20, connect=5)
STREAM_TIMEOUT = httpx.Timeout(45, connect=5)  # the server pings every 20 s
_NO_CREDIT = re.compile(r"(insufficient|not.enough|out.of).credits|credit balance", re.IGNORECASE)
_LONGEST_RETRY_AFTER = 3600


class Connection:
    def __init__(self, url: str, key: str | None) -> None:
        self.url = url
        # The SDK's own retries repeat writes, and each repeat is stored.
        self.client = Letta(base_url=url, max_retries=0, timeout=REQUEST_TIMEOUT)
        self.client.api_key = key  # the constructor would put the environment's in place of None

    @contextmanager
    def asking(self, about: str) -> Iterator[Letta]:
        """The client, with its failures turned into ours. `about` names what a 404 would lack."""
        try:
            yield self.client
        except APIStatusError as error:
            raise self._from_status(error, about) from error
        except (APIError, httpx.HTTPError) as error:
            raise self._from_transport(error) from error
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            # The SDK does not validate, so another program's answer fails where it is first used.
            raise AgentError(
                f"The answer from {self.url} is not Letta's. Check LETTA_BASE_URL."
            ) from error

    def no_credit(self) -> str:
        return f"The account at {self.url} has no credit left. Add credit, or change LETTA_MODEL."

    def _from_transport(self, error: Exception) -> AgentError:
        if isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout):
            return RefusedError(
                f"Cannot reach {self.url}. Check that the server is up and LETTA_BASE_URL is right."
            )
        if isinstance(error, APITimeoutError | httpx.TimeoutException):
            return AgentError(f"{self.url} did not answer in time.")
        return AgentError(f"The connection to {self.url} broke.")

    def _from_status(self, error: APIStatusError, about: str) -> AgentError:
        status, wait = error.status_code, _retry_after(error.response)
        if status in (401, 403):
            fault = "refused the key" if self.client.api_key else "needs a key"
            message = f"{self.url} {fault} (HTTP {status}). Check LETTA_API_KEY."
            return KeyRefusedError(message, lasting=True)
        if status == 404:
            return self._not_found(about)
        detail = _detail(error.body)
        if status == 402 or (status != 422 and _NO_CREDIT.search(detail)):
            return (AgentError if status == 200 else RefusedError)(self.no_credit(), lasting=True)
        if status == 200:
            return AgentError(f"The agent's run failed at {self.url}: {detail}")
        message = f"{self.url} answered HTTP {status}: {detail}"
        if status in (400, 413, 422):
            return RejectedError(message, lasting=True)
        kind = {409: RefusedError, 429: ThrottledError}.get(status, AgentError)
        return kind(message, retry_after=wait)

    def _not_found(self, about: str) -> AgentError:
        if about.startswith("conversation") or not self._is_app_server():
            return MissingError(f"{self.url} has no {about}", lasting=True)
        return RefusedError(
            f"{self.url} is Letta Code's App Server, which lacks the REST API that subcon uses."
            " Point LETTA_BASE_URL at a Letta API server, or run `subcon agents use claude`.",
            lasting=True,
        )

    def _is_app_server(self) -> bool:
        try:
            return self.client.get("/app-server-info", cast_to=httpx.Response).is_success
        except APIError:
            return False


def _detail(body: object) -> str:
    """The server's own words, which can quote a key or hold escape codes."""
    if isinstance(body, dict):
        body = body.get("message") or body.get("detail") or body
    return one_line(redact(str(body or "no detail given")[:10_000]))


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "0")
    try:
        seconds = (
            int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time()
        )
    except ValueError:
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
