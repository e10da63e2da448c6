"""Reaching a Letta server, and creating agents on it."""

import logging
import os
from typing import Any, NamedTuple

from subcon.agent_ref import DEFAULT_AGENT, AgentRef
from subcon.backends.letta import blueprint
from subcon.backends.letta.failures import OWN_KEY_REMEDY
from subcon.backends.letta.protocols import open_server
from subcon.backends.letta.server import AgentInfo, Server
from subcon.core import notices
from subcon.core.agent_choice import default_agents_file, with_default_id
from subcon.core.workspace import Workspace
from subcon.errors import RefusedError, SubconError
from subcon.files import read_json_object, write_json
from subcon.settings import LETTA_CLOUD, Settings
from subcon.store import agents, bindings, failures, outbox
from subcon.store.database import transaction

log = logging.getLogger(__name__)


class Created(NamedTuple):
    agent: AgentInfo
    news: str | None = None  # for the user


def connect(settings: Settings) -> Server:
    """The configured server. Taking both from the same settings keeps a key with its server."""
    if settings.server is None:
        raise SubconError("Letta is off. Set LETTA_API_KEY, or LETTA_BASE_URL for your own server.")
    return open_server(settings.server, settings.api_key)


def create_agent(
    settings: Settings,
    *,
    name: str | None = None,
    model: str | None = None,
    system: str | None = None,
    web: bool = False,
    tags: tuple[str, ...] = (),
) -> Created:
    server = connect(settings)
    model, news = model or settings.model, None
    if not model:
        model, news = _choose_model(server)
    spec = blueprint.specify(
        name or blueprint.NAME,
        model,
        settings.context_window,
        system=system or blueprint.SYSTEM,
        web=web,
        tags=tags,
    )
    agent = server.create_agent(spec)
    log.info("Created %s at %s, on %s.", agent.id, settings.server, agent.model)
    present = {block.label for block in server.blocks(agent.id)}
    if missing := [block.label for block in spec.blocks if block.label not in present]:
        raise RefusedError(
            f"{settings.server} created {agent.id} without {', '.join(missing)}, so it may not"
            " remember. Add them to it in Letta.",
            lasting=True,
        )
    return Created(agent, news)


def real_agent(workspace: Workspace, agent: AgentRef) -> AgentRef:
    """Replace the stand-in for the default agent with the agent, creating it if need be."""
    if agent.id != DEFAULT_AGENT:
        return agent
    with workspace.lock("default-agent"):
        if with_default_id(workspace.home, agent) == agent:
            _create_default(workspace, agent)
    real, store = with_default_id(workspace.home, agent), workspace.store
    with transaction(store):
        old, new = agents.ensure(store, agent).id, agents.ensure(store, real).id
        outbox.reassign(store, old, new)
        bindings.reassign(store, old, new)
        failures.clear(store, old)
    return real


def _choose_model(server: Server) -> tuple[str, str | None]:
    """The best model's handle, and what the user must know about it."""
    is_cloud = server.url == LETTA_CLOUD
    best = blueprint.best_model(server.models(), cloud=is_cloud)
    if best.own_key or not is_cloud:
        return best.handle, None
    return best.handle, (
        f"Your Letta account has no provider key, so the agent runs on {best.handle}, which needs"
        f" Letta credit. Add credit, or {OWN_KEY_REMEDY}."
    )


def _create_default(workspace: Workspace, agent: AgentRef) -> None:
    file = default_agents_file(workspace.home)
    saved = read_json_object(file)
    record: Any = saved.get(agent.server)
    if not record:
        # The tag is saved first, so that an agent whose creation went unanswered is found again.
        record = saved[agent.server] = {"tag": f"subcon-default:{os.urandom(8).hex()}"}
        write_json(file, saved)
    # A new key to the same account finds the agent too. Another account gets its own.
    found = connect(workspace.settings).agents(record["tag"])
    tags = (record["tag"],)
    info, news = Created(found[0]) if found else create_agent(workspace.settings, tags=tags)
    if news:
        notices.post(workspace.home, news)
    record.setdefault("accounts", {})[agent.account] = info.id
    write_json(file, saved)
