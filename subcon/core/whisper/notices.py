"""One-line messages for the user, each given once."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from subcon.core import legacy_plugin
from subcon.core.agent_choice import Choice, describe, with_default_id
from subcon.files import private_opener, write_atomic
from subcon.home import Home
from subcon.settings import Settings
from subcon.store import agents, outbox
from subcon.store.database import Store
from subcon.values import DEFAULT_AGENT, AgentRef

TOLD = "told"
_FAILURE = "worker-failure"
_FAILURES_WORTH_TELLING = 2


def once_a_session(home: Home, session: str, topic: str) -> bool:
    """True the first time. It needs no store, since the news may be about the store."""
    name = home.session_file(TOLD, session)
    return _first_time(name.with_name(f"{name.name}.{_digest(topic)}"))


def report_failure(home: Home, problem: str | None) -> None:
    """Record why the worker failed, or that it no longer does."""
    with suppress(OSError):
        if problem:
            write_atomic(home.state / _FAILURE, problem.encode(errors="replace"), durable=False)
        else:
            (home.state / _FAILURE).unlink()


def worker_failure(home: Home) -> str | None:
    try:
        return (home.state / _FAILURE).read_text("utf-8", "replace")
    except OSError:
        return None


def about_setup(
    home: Home, settings: Settings, choice: Choice, session: str, folder: str
) -> Iterator[str]:
    if choice.agent and _is_new_place(home, choice.agent):
        yield describe(choice.agent)
    problems = [*settings.problems.values(), choice.problem, worker_failure(home)]
    if choice.agent and choice.agent.is_letta and legacy_plugin.is_enabled(folder):
        problems.append(legacy_plugin.STILL_ENABLED)
    yield from (text for text in problems if text and once_a_session(home, session, text))


def about_delivery(
    home: Home, settings: Settings, store: Store, agent: AgentRef, session: str
) -> Iterator[str]:
    state = agents.find(store, agent)
    if state is None:
        return
    is_lasting = state.lasting or state.failures >= _FAILURES_WORTH_TELLING
    if is_lasting and once_a_session(home, session, "failing"):
        yield f"{state.problem} Your turns are kept; see `subcon status`."
    is_capped = agents.usage_today(store).turns >= settings.daily_cap
    if (
        is_capped
        and outbox.waiting_sessions(store, state.id)
        and once_a_session(home, session, "cap")
    ):
        yield cap_reached(settings)


def cap_reached(settings: Settings) -> str:
    return (
        f"Today's cap of {settings.daily_cap} agent turns is used up, so the rest waits."
        " Raise it with `subcon config set daily_cap N`."
    )


def _is_new_place(home: Home, agent: AgentRef) -> bool:
    # The default agent is one place, before and after it gets its id.
    default = agent._replace(id=DEFAULT_AGENT)
    place = default if agent == with_default_id(home, default) else agent
    return _first_time(home.state / "places" / _digest(str(place)))


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):x}"


def _first_time(marker: Path) -> bool:
    try:
        open(marker, "xb", opener=private_opener).close()
    except OSError:
        return False  # told already, or we cannot remember telling and would nag at every prompt
    return True
