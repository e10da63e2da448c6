"""The commands by which a client starts subcon's hooks."""

import re
import shlex
import sys
from pathlib import Path

from subcon.clients.base import OFF_NOTICE, Client, HookPoint, install_command
from subcon.clients.glance import CLAUDE_CODE
from subcon.home import LAUNCHER, Home

_COMMANDS = {
    "SessionStart": "start-session",
    "UserPromptSubmit": "whisper",
    "PreToolUse": "whisper",
}
_TELLING: dict[str, HookPoint] = {"SessionStart": "start", "UserPromptSubmit": "prompt"}
_OURS = re.compile(
    r"""(^|[\s/\\'"])subcon(/__main__\.py|\.exe)?['"]? (start-session|sync|whisper) --hook\b"""
)


def handler(
    client: Client, home: Home, event: str, platform: str = sys.platform
) -> dict[str, object]:
    """Codex stops running a hook whose command has changed, so no release may reword these."""
    arguments = hook_arguments(client, home, event, platform)
    if platform != "win32":
        # Python exits 2 if subcon has been removed, and that would block every prompt and tool.
        fallback = _say_why(client, home, _TELLING[event]) if event in _TELLING else "true"
        return {"command": f"{shlex.join(arguments)} || {fallback}"}
    # There the shell may be Git Bash, PowerShell or cmd, which agree on hardly anything.
    if client.can_skip_shell:
        return {"command": arguments[0], "args": arguments[1:]}
    words = (f'"{word}"' if "/" in word else word for word in arguments)
    return {"command": f"cmd.exe /d /c call {' '.join(words)}"}


def hook_arguments(
    client: Client, home: Home, event: str, platform: str = sys.platform
) -> list[str]:
    """The project's folder and PYTHONPATH are kept out of imports."""
    python, launcher, *folders = (p.as_posix() for p in (Path(sys.executable), LAUNCHER, *home))
    # -S saves a quarter of the start. A missing module, unlike a missing file, does not exit 2.
    start = (
        ["-E", "-P", "-X", "utf8", "-m", "subcon"]
        if platform == "win32"
        else ["-I", "-S", "-X", "utf8", launcher]
    )
    named = [] if client.name == CLAUDE_CODE else [client.name]
    return [python, *start, _COMMANDS.get(event, "sync"), "--hook", *folders, *named]


def our_command(hook: object) -> str | None:
    """The command line of a handler in a client's settings, if it is one of subcon's."""
    match hook:
        case {"command": str(program), "args": list(arguments)}:
            line = shlex.join([program, *map(str, arguments)])
        case {"command": str(line)}:
            pass
        case _:
            return None
    return line if _OURS.search(line) else None


def _say_why(client: Client, home: Home, point: HookPoint) -> str:
    """Shell that tells the user that subcon did not start, and the transcript if it was off."""
    broken = f"The hooks cannot start, so nothing is captured. Run {install_command(client)} again."
    off, on = (
        shlex.quote(client.hook_output(point, "", [text]).strip())
        for text in (f"{OFF_NOTICE} {broken}", broken)
    )
    is_off = ["grep", "-qisE", '^ *off *$|"mode" *: *"off"', "-", home.config_file.as_posix()]
    return f'{{ echo "$LETTA_MODE" | {shlex.join(is_off)} && echo {off} || echo {on}; }}'
