"""What a hook would tell the model. Nothing is used up."""

from typing import NamedTuple

from subcon.core.sessions.hook_call import HookCall
from subcon.core.sessions.tracking import is_paused
from subcon.core.whisper.compose import Draft
from subcon.store.database import existing_store


class Preview(NamedTuple):
    context: str = ""
    silence: str = ""  # why nothing is recalled


def preview(call: HookCall) -> Preview:
    if is_paused(call.settings, call.project):
        return Preview()
    with existing_store(call.home.journal) as store:
        if not store:
            return Preview(silence="nothing has been captured yet")
        whisper = Draft(store, call).preview()
        return Preview(whisper.context, whisper.recalled.silence)
