"""Opening the store for a hook."""

from subcon.core.notices import Notice
from subcon.core.sessions.hook_call import HookCall
from subcon.core.whisper.compose import Draft, framed
from subcon.core.whisper.post import WAITING
from subcon.core.whisper.problems import about_delivery
from subcon.errors import StoreBusyError, StoreNotReadyError, SubconError
from subcon.files import remove, touch
from subcon.store import agents
from subcon.store.database import existing_store

_PATIENCE = 0.25


class Gathered:
    """Filled step by step, so that a step that fails leaves the earlier ones standing."""

    def __init__(self) -> None:
        self.context = ""
        self.problems: list[Notice] = []
        self.notices: list[str] = []
        self.needs_worker = True  # for the store or the agent


def gather(call: HookCall) -> Gathered:
    """What is due, used up."""
    home, settings, _, event, _, (agent, _, _) = call
    gathered = Gathered()
    # The flag goes first: if the worker posts after our look, it puts the flag back.
    flag = home.session_file(WAITING, event.session)
    is_more = flag.exists()
    remove(flag)
    try:
        with existing_store(home.journal, patience=_PATIENCE) as store:
            if store:
                gathered.needs_worker = bool(agent and agents.needs_attention(store, agent))
                if agent and event.point != "tool":
                    gathered.problems += about_delivery(settings, store, agent)
                draft = Draft(store, call)
                gathered.problems += draft.problems
                gathered.context = framed(draft.from_history())
                whisper = draft.take()
                gathered.context, gathered.notices = whisper.context, whisper.notices
            is_more = bool(store and whisper.left)
    except (StoreBusyError, StoreNotReadyError):
        gathered.needs_worker = True  # the one passes, and the worker mends the other
    except SubconError as error:
        gathered.problems.append(Notice(str(error)))
    finally:
        if is_more:
            touch(flag)
    return gathered
