"""A client for a server with Letta's REST API, and which failure each of its answers is."""

from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from time import time

import httpx
from letta_client import APIError, APIStatusError, APITimeoutError, Letta
from socksio import SOCKSError

from subcon.backends.letta import failures
from subcon.errors import AgentError, RefusedError, RejectedError, ThrottledError

REQUEST_TIMEOUT = httpx.Timeout(20, connect=5)
STREAM_TIMEOUT = httpx.Timeout(45, connect=5)  # the server pings every 20 s
_LONGEST_RETRY_AFTER = 3600
_NEVER_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, SOCKSError)


class Connection:
    def __init__(self, url: str, key: str | None) -> None:
        self.url = url
        try:
            # The SDK's own retries repeat writes, and each repeat is stored.
            self._client = Letta(base_url=url, max_retries=0, timeout=REQUEST_TIMEOUT)
        except (ValueError, httpx.InvalidURL) as error:
            raise failures.bad_proxy(url) from error
        self._client.api_key = key  # the constructor would put the environment's in place of None

    @contextmanager
    def asking(self, about: str) -> Iterator[Letta]:
        """The client, with its failures turned into ours. `about` names what a 404 would lack."""
        try:
            yield self._client
        except APIStatusError as error:
            raise self._from_status(error, about) from error
        except (APIError, httpx.HTTPError) as error:
            raise self._from_transport(error) from error
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            # The SDK does not validate, so another program's answer fails where it is first used.
            raise failures.not_letta(self.url) from error

    def look_at(self, path: str) -> tuple[int, str]:
        """The status and the body of a page that may not be there."""
        with self.asking(path) as client:
            try:
                response = client.get(path, cast_to=httpx.Response)
            except APIStatusError as error:
                if error.status_code == 429 or error.status_code >= 500:
                    raise  # that says nothing about the page
                response = error.response
        return response.status_code, response.text

    def _from_transport(self, error: Exception) -> AgentError:
        if isinstance(error.__cause__, _NEVER_CONNECTED):
            return failures.unreachable(self.url)
        if isinstance(error, APITimeoutError | httpx.TimeoutException):
            return failures.no_answer(self.url)
        return failures.broken(self.url)

    def _from_status(self, error: APIStatusError, about: str) -> AgentError:
        status, body = error.status_code, error.body
        if status == 200:  # an error inside a stream
            return failures.run_failed(self.url, body)
        if status in (401, 403):
            return failures.key_refused(self.url, self._client.api_key, status)
        if status == 404:
            return failures.missing(self.url, about)
        # A 422 quotes what it was sent, which may be about anything.
        limit = failures.of_account(self.url, body, RefusedError, wants_payment=status == 402)
        if limit and status != 422:
            return limit
        message = f"{self.url} answered HTTP {status}: {failures.reason(body)}"
        if status in (400, 413, 422):
            return RejectedError(message, lasting=True)
        kind = {409: RefusedError, 429: ThrottledError}.get(status, AgentError)
        return kind(message, retry_after=_retry_after(error.response))


def _retry_after(response: httpx.Response) -> float:
    value = response.headers.get("retry-after", "0")
    try:
        seconds = (
            int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time()
        )
    except ValueError:
        return 0
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
