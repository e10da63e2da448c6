"""Who wrote a text that Claude Code files under the user's role. Much of it, no person did."""

import re

from subcon.values import COMMAND_OUTPUT, Said

INTERRUPTED = "[Request interrupted by user"
BUILT_IN = "[Built-in Command]: "
_TASK_NOTICE = "[Task Notice]: "
_PLAN_REQUEST = "Implement the following plan:"
_PLAN_FOOTER = "If you need specific details from before exiting plan mode"
# What the client and its IDE plugins add to a prompt, in the user's name.
_ADDITIONS = (
    r"(?s)(?:\s*+<(system-reminder|ide_opened_file|ide_selection|ide_diagnostics)>.*?</\1>\s*)+"
)
_CLIENT_OUTPUT = ("<local-command-", "<user-prompt-submit-hook>")
_FROM_ELSEWHERE = r"(?:[^\n]{0,80}:\n)?<(teammate-message|cross-session-message|scheduled-task)[ >]"


def without_additions(text: str) -> str:
    added = text.lstrip().startswith("<") and re.match(_ADDITIONS, text)
    return text[added.end() :] if added else text


def said_as_user(text: str, *, is_human: bool = True) -> list[Said]:
    """`is_human` is false if the record says that a machine sent the text."""
    start = text.lstrip()[:200]
    if not start or start.startswith(_CLIENT_OUTPUT):
        return []
    if start.startswith("<task-notification>"):
        summary, result = inside("summary", text), inside("result", text)
        if result:
            return [Said("report", f"{summary}\n{result}".strip())]
        return [Said("event", _TASK_NOTICE + (summary or text))]
    if "<" in start and (tag := re.match(_FROM_ELSEWHERE, start)):
        return [Said("event", f"[{tag[1].replace('-', ' ').title()}]: {inside(tag[1], text)}")]
    if not is_human:
        return [Said("event", _TASK_NOTICE + text)]
    if start.startswith(INTERRUPTED):
        return [Said("cutoff", text)]
    if start.startswith(_PLAN_REQUEST):  # an approved plan, carried into a cleared session
        plan = text.partition(_PLAN_REQUEST)[2].partition(_PLAN_FOOTER)[0].strip()
        return [Said("command", _PLAN_REQUEST), Said("plan", plan)] if plan else []
    if start.startswith("<"):
        return [_tagged(text, start)]
    is_bare_command = start.startswith("/") and len(start.split()) == 1
    return [Said("command" if is_bare_command else "prompt", text)]


def inside(tag: str, text: str) -> str:
    """From the first opening tag, which may have attributes, to the last closing one."""
    rest = text.partition(f"<{tag}")[2].partition(">")[2]
    content, closed, _ = rest.rpartition(f"</{tag}>")
    return (content if closed else rest).strip()


def _tagged(text: str, start: str) -> Said:
    if start.startswith(("<bash-stdout>", "<bash-stderr>")):
        output = filter(None, (inside("bash-stdout", text), inside("bash-stderr", text)))
        return Said("event", "\n".join((COMMAND_OUTPUT, *output)))
    if start.startswith("<bash-input>"):
        return Said("command", "!" + inside("bash-input", text))
    if start.startswith("<channel source="):
        return Said("prompt", inside("channel", text))
    if start.startswith(("<command-name>", "<command-message>")):
        name = (inside("command-name", text) or inside("command-message", text)).lstrip("/")
        arguments = inside("command-args", text)
        line = f"/{name} {arguments}".rstrip()
        # A built-in command leads with its name, and one that the model answers with its message.
        if start.startswith("<command-name>"):
            return Said("event", BUILT_IN + line)
        return Said("prompt" if arguments else "command", line)
    return Said("prompt", text)
