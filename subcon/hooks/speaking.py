"""The part of a hook that has something to say, or at least has to look."""

from subcon.clients.base import Client, HookEvent
from subcon.core.agent_choice import Choice
from subcon.core.notices import Notice, untold
from subcon.core.projects import Project
from subcon.core.whisper.compose import Occasion
from subcon.core.whisper.gather import gather
from subcon.core.whisper.problems import about_setup
from subcon.home import Home
from subcon.settings import Settings


def speak(
    home: Home,
    settings: Settings,
    client: Client,
    event: HookEvent,
    project: Project,
    choice: Choice,
) -> str:
    if settings.unreadable:
        problem = Notice(f"Nothing is captured for now. {settings.unreadable}")
        return client.hook_output(event.point, "", untold(home, event.session, [problem]))
    setup = [] if event.point == "tool" else list(about_setup(home, settings, choice, project))
    gathered = gather(Occasion(home, settings, client, event, project, choice.agent))
    problems = untold(home, event.session, [*setup, *gathered.problems])
    return client.hook_output(event.point, gathered.context, [*problems, *gathered.notices])
