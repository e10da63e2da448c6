"""Taking a session over from the plugin, so that no turn is sent twice and none is lost."""

from pathlib import Path

from subcon.agent_ref import Destination
from subcon.core import legacy_plugin
from subcon.core.capture.ingest import saved_cursor
from subcon.core.workspace import Workspace
from subcon.store import agents, bindings, outbox
from subcon.store.database import transaction
from subcon.store.sessions import Session


def state_folders(workspace: Workspace, session: Session) -> list[Path]:
    """The folder of a session's map, then those to which the plugin may have followed `cd`."""
    binding = bindings.get(workspace.store, session.id)
    letta_home = binding.letta_home if binding.opened else workspace.settings.letta_home
    folders = (session.folder, *saved_cursor(workspace, session.name).facts.folders)
    return list(dict.fromkeys(legacy_plugin.state_folder(folder, letta_home) for folder in folders))


def plugin_cursor(workspace: Workspace, session: Session) -> int | None:
    """The last position that the plugin sent, for as long as subcon has sent nothing itself."""
    if bindings.get(workspace.store, session.id).handed_over:
        return None
    return legacy_plugin.cursor(session.name, state_folders(workspace, session))


def take_over(workspace: Workspace, session: Session, destination: Destination) -> None:
    """Queue just what follows the plugin's cursor. A running plugin moves it, so this repeats."""
    cursor = plugin_cursor(workspace, session)
    if cursor is None:
        return
    store = workspace.store
    with transaction(store):
        agent = agents.ensure(store, destination.agent).id
        outbox.mark_sent_up_to(store, session.id, cursor)
        outbox.enqueue(store, session.id, agent, destination.tools, after_position=cursor)
