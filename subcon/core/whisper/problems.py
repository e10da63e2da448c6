"""What the user should know about their set-up and about delivery."""

from collections.abc import Iterator

from subcon.agent_ref import DEFAULT_AGENT, AgentRef
from subcon.core import legacy_plugin, notices
from subcon.core.agent_choice import Choice, describe, with_default_id
from subcon.core.notices import Notice
from subcon.core.projects import Project
from subcon.home import Home
from subcon.settings import Settings
from subcon.store import agents, failures
from subcon.store.database import Store

_TRIES_WORTH_TELLING = 2


def setup_problems(home: Home, settings: Settings, choice: Choice, project: Project) -> list[str]:
    problems = [*settings.problems.values(), choice.problem, notices.worker_failure(home)]
    if legacy_plugin.holds_back(choice.agent, project.folder):
        problems.append(legacy_plugin.STILL_ENABLED)
    return list(dict.fromkeys(filter(None, problems)))


def about_setup(
    home: Home, settings: Settings, choice: Choice, project: Project
) -> Iterator[Notice]:
    if agent := choice.agent:
        # The default agent is one place, before and after it gets its id.
        default = agent._replace(id=DEFAULT_AGENT)
        place = default if agent == with_default_id(home, default) else agent
        yield Notice(describe(agent), str(place), each_session=False)
    yield from map(Notice, setup_problems(home, settings, choice, project))
    yield from notices.posted(home)


def about_delivery(settings: Settings, store: Store, agent: AgentRef) -> Iterator[Notice]:
    if not (state := agents.find(store, agent)):
        return
    for failure in failures.of_agent(store, state.id).values():
        if failure.lasting or failure.tries >= _TRIES_WORTH_TELLING:
            yield Notice(f"{failure.problem} Your turns are kept; see `subcon status`.", "failing")
    if agents.usage_today(store).turns < settings.daily_cap:
        return
    from subcon.store import outbox  # a hook seldom gets this far

    if outbox.waiting_sessions(store, state.id):
        yield Notice(notices.cap_reached(settings.daily_cap), "cap")
