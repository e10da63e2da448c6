"""The part of a hook that has something to say, or at least has to look."""

from subcon.core.notices import Notice, untold, worker_failure
from subcon.core.sessions.hook_call import HookCall
from subcon.core.whisper.gather import gather
from subcon.core.whisper.problems import about_setup


def speak(call: HookCall) -> tuple[str, bool]:
    """The hook's output, and whether there is something for a worker to do."""
    home, settings, client, event, project, choice = call
    if settings.unreadable:
        problem = Notice(f"Nothing is captured for now. {settings.unreadable}")
        return client.hook_output(event.point, "", untold(home, event.session, [problem])), False
    setup = [] if event.point == "tool" else list(about_setup(home, settings, choice, project))
    gathered = gather(call)
    problems = untold(home, event.session, [*setup, *gathered.problems])
    output = client.hook_output(event.point, gathered.context, [*problems, *gathered.notices])
    return output, gathered.needs_worker or bool(worker_failure(home))
