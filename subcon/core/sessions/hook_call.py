"""What a hook knows before it does anything."""

from typing import NamedTuple

from subcon.clients.base import Client, HookEvent
from subcon.core.agent_choice import Choice
from subcon.core.projects import Project
from subcon.home import Home
from subcon.settings import Settings


class HookCall(NamedTuple):
    home: Home
    settings: Settings
    client: Client
    event: HookEvent
    project: Project
    choice: Choice
