"""What a Letta server's failures mean to a user, in the same words for both protocols."""

import ast
import json
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from subcon.backends.letta.server import TURN_SECONDS
from subcon.errors import AgentError, KeyRefusedError, MissingError, RefusedError, ThrottledError
from subcon.markup import one_line
from subcon.redaction.redact import redact

OWN_KEY_REMEDY = (
    "connect your own provider key in Letta and choose one of its models: `subcon agents models`,"
    " then `subcon config set model HANDLE`"
)
_NO_CREDIT = re.compile(r"(insufficient|not.enough|out.of).credits|credit balance", re.IGNORECASE)
_AGENT_LIMIT = re.compile(r"agents-limit-exceeded|reached your limit for agents")
_QUOTA = re.compile(r"exceeded-quota|-usage-exceeded")
_PROVIDER_KEY = re.compile(r"llm_authentication|^40[13]\b", re.MULTILINE)
_PROVIDER_LIMIT = re.compile(r"llm_rate_limit|^(402|429)\b", re.MULTILINE)
_WORDS = ("reason_text", "message", "msg", "detail", "error", "reasons")  # the plainest first
_LONGEST_QUOTA = 31 * 86400


def unreachable(url: str) -> AgentError:
    return RefusedError(
        f"Cannot reach {url}. Check that the server is up and LETTA_BASE_URL is right."
    )


def bad_proxy(url: str) -> AgentError:
    return RefusedError(
        f"The proxy for {url} cannot be used. Check ALL_PROXY, HTTPS_PROXY and HTTP_PROXY: each"
        " takes an http://, https://, socks5:// or socks5h:// URL.",
        lasting=True,
    )


def key_refused(url: str, key: str | None, status: int) -> AgentError:
    fault = "refused the key" if key else "needs a key"
    return KeyRefusedError(f"{url} {fault} (HTTP {status}). Check LETTA_API_KEY.", lasting=True)


def no_answer(url: str) -> AgentError:
    return AgentError(f"{url} did not answer in time.")


def broken(url: str) -> AgentError:
    return AgentError(f"The connection to {url} broke.")


def not_letta(url: str) -> AgentError:
    return AgentError(f"The answer from {url} is not Letta's. Check LETTA_BASE_URL.")


def missing(url: str, what: str) -> AgentError:
    return MissingError(f"{url} has no {what}", lasting=True)


def missing_agent(agent: str) -> str:
    return (
        f"agent {agent}; it may have been deleted. Choose another with `subcon agents use` or"
        " LETTA_AGENT_ID, then send it what is pending with `subcon sync --retry --agent ID`."
    )


def missing_model(model: str) -> str:
    return f"model {model}. `subcon agents models` lists those that it has."


def too_slow() -> AgentError:
    return AgentError(f"The agent's turn took over {TURN_SECONDS // 60} minutes.")


def ended_early(url: str, stop_reason: str | None) -> AgentError:
    return of_account(url, stop_reason, AgentError) or AgentError(
        f"The agent's run ended early ({stop_reason or 'the stream was cut'})."
    )


def run_failed(url: str, body: object) -> AgentError:
    """A failure after the server has taken the turn, which is mostly its model's."""
    if error := of_account(url, body, AgentError):
        return error
    message, codes = f"The agent's run failed at {url}: {reason(body)}", _codes(body)
    if _PROVIDER_KEY.search(codes):
        remedy = "Check the model provider's key in Letta."
        return AgentError(f"{message} {remedy}", lasting=True, account_wide=True)
    return AgentError(message, account_wide=bool(_PROVIDER_LIMIT.search(codes)))


def of_account(
    url: str, body: object, kind: type[AgentError], *, wants_payment: bool = False
) -> AgentError | None:
    """The failure, if it is one of the account's limits."""
    codes, wait = _codes(body), 0.0
    if _AGENT_LIMIT.search(codes):
        trouble = "has all the agents that its plan allows"
        remedy = "Choose one of them with `subcon agents use`, or delete one in Letta."
    elif _NO_CREDIT.search(codes) or (wants_payment and not _QUOTA.search(codes)):
        trouble, remedy = "has no credit left", f"Add credit, or {OWN_KEY_REMEDY}."
    elif _QUOTA.search(codes):
        wait = _seconds_to_reset(body)
        reset = time.strftime(" at %H:%M on %Y-%m-%d", time.localtime(time.time() + wait))
        trouble = "has used up its quota"
        remedy = (
            f"subcon waits for the reset{reset if wait else ''}. To go on now, {OWN_KEY_REMEDY}"
            " and `subcon sync`."
        )
    else:
        return None
    message = f"The account at {url} {trouble}: {reason(body)} {remedy}"
    return kind(message, lasting=True, account_wide=True, retry_after=wait)


def reason(body: object) -> str:
    """The server's own words as a sentence. They can quote a key or hold escape codes."""
    said = one_line(redact(_words(body)[:10_000])) or "no reason given"
    return said if said[-1] in ".!?…" else f"{said}."


@contextmanager
def before_sending() -> Iterator[None]:
    """Whatever fails in here, the turn has not left."""
    try:
        yield
    except (KeyRefusedError, ThrottledError):
        raise
    except AgentError as error:
        raise error.as_a(RefusedError) from error


@contextmanager
def after_sending() -> Iterator[None]:
    """Whatever is refused in here, the turn has arrived."""
    try:
        yield
    except RefusedError as error:
        raise error.as_a(AgentError) from error


def _words(body: object) -> str:
    if isinstance(body, dict):
        return next(filter(None, (_words(body.get(name)) for name in _WORDS)), "")
    if isinstance(body, list):
        return "; ".join(filter(None, map(_words, body)))
    if not isinstance(body, str):
        return ""
    # A provider's error comes quoted in the text, as JSON or as Python prints it.
    start, brace, rest = body[:10_000].partition("{")
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(quoted := parse(brace + rest), dict):
                return start + _words(quoted)
    return body


def _codes(body: object) -> str:
    """Every text in a body, one to a line."""
    if isinstance(body, dict | list):
        return "\n".join(map(_codes, body.values() if isinstance(body, dict) else body))
    return body if isinstance(body, str) else ""


def _seconds_to_reset(body: object) -> float:
    match body:
        case {"timeToQuotaResetMs": int(wait) | float(wait)} if math.isfinite(wait):
            return min(max(wait / 1000, 0), _LONGEST_QUOTA)
    return 0
