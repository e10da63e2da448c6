"""Opening the store for a hook, or for a preview of one."""

from subcon.core.notices import Notice
from subcon.core.sessions.tracking import is_paused
from subcon.core.whisper.compose import FRAME, Draft, Occasion
from subcon.core.whisper.post import WAITING
from subcon.core.whisper.problems import about_delivery
from subcon.errors import StoreBusyError, StoreNotReadyError, SubconError
from subcon.files import touch
from subcon.store.database import existing_store

_PATIENCE = 0.25


class Gathered:
    """Filled step by step, so that a step that fails leaves the earlier ones standing."""

    def __init__(self) -> None:
        self.context = ""
        self.problems: list[Notice] = []
        self.notices: list[str] = []


def gather(occasion: Occasion) -> Gathered:
    """What is due, used up."""
    home, settings, _, event, _, agent = occasion
    gathered = Gathered()
    # The flag goes first: if the worker posts after our look, it puts the flag back.
    flag = home.session_file(WAITING, event.session)
    is_more = flag.exists()
    flag.unlink(missing_ok=True)
    try:
        with existing_store(home.journal, patience=_PATIENCE) as store:
            if store:
                if agent and event.point != "tool":
                    gathered.problems += about_delivery(settings, store, agent)
                draft = Draft(store, occasion)
                gathered.context = draft.briefing and f"{FRAME}\n{draft.briefing}"
                whisper = draft.take()
                gathered.context, gathered.notices = whisper.context, whisper.notices
            is_more = bool(store and whisper.left)
    except (StoreBusyError, StoreNotReadyError):
        pass  # the one passes, and the worker mends the other
    except SubconError as error:
        gathered.problems.append(Notice(str(error)))
    finally:
        if is_more:
            touch(flag)
    return gathered


def preview(occasion: Occasion) -> str:
    """What `gather` would tell the model."""
    if is_paused(occasion.settings, occasion.project):
        return ""
    with existing_store(occasion.home.journal) as store:
        return Draft(store, occasion).preview().context if store else ""
