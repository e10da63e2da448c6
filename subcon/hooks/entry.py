"""The start of every hook call.

This runs before each of the model's tool calls, nearly always with nothing to say. Finding that out
takes one directory listing, and nothing is imported until there is more to do.
"""

import _thread
import gc
import os

from subcon.clients.glance import is_payload, is_tool_call, sender_of

_COMMANDS = ("start-session", "sync", "whisper")
_STDIN_SECONDS = 0.5


def run_if_hook(arguments: list[str]) -> None:
    """Handle a hook call and exit, or return if the arguments are a person's.

    `install` writes `COMMAND --hook STATE_FOLDER CONFIG_FOLDER CLIENT`; the last three, or just the
    client, may be missing.
    """
    if not arguments or arguments[0] not in _COMMANDS:
        return
    is_flagged = "--hook" in arguments and "--help" not in arguments
    if not is_flagged and (len(arguments) > 1 or os.isatty(0)):
        return
    payload = _read_stdin()
    if not is_flagged and not is_payload(payload):
        return  # as under cron, or at the end of some other pipe
    try:
        folders = arguments[2:4] if len(arguments) in (4, 5) else []
        if not _is_idle_tool_call(payload, folders):
            gc.disable()  # imports would set it off many times, in a process that is about to end
            from subcon.hooks.respond import respond

            client = arguments[4] if len(arguments) == 5 else sender_of(payload)
            respond(client, arguments[0], payload, folders)
    finally:
        # Exit 2 would drop the user's prompt or block the tool, and 1 would show an error.
        # Leaving this way also skips the interpreter's teardown and a stdin that never closes.
        os._exit(0)


def _read_stdin() -> bytes:
    """What arrives before the deadline. A thread, since Windows cannot poll a pipe."""
    chunks = []
    finished = _thread.allocate_lock()
    finished.acquire()

    def read() -> None:
        try:
            while chunk := os.read(0, 1 << 20):
                chunks.append(chunk)
        except OSError:
            pass
        finished.release()

    _thread.start_new_thread(read, ())
    finished.acquire(timeout=_STDIN_SECONDS)
    return b"".join(chunks)


def _is_idle_tool_call(payload: bytes, folders: list[str]) -> bool:
    """Is this a tool hook of a session that the worker has flagged nothing for?"""
    state = os.environ.get("SUBCON_HOME") or (folders and folders[0])
    if not state or not is_tool_call(payload):
        return False
    try:
        flagged = os.listdir(os.path.join(os.path.expanduser(state), "waiting"))
    except OSError:
        return True
    return not any(bytes.fromhex(name) in payload for name in flagged if name.isalnum())
