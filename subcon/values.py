"""Value types that more than one layer uses.

They are named tuples because hooks load this module, and importing dataclasses alone would
double a hook's time.
"""

from typing import Literal, NamedTuple, get_args

# Kept whole. An answer is what the user says in a dialog, and a report is a subagent's last word.
Prose = Literal["prompt", "answer", "reply", "plan", "report"]
# A command is the user's but asks for nothing in words. An edit is a call that changes files.
Activity = Literal["command", "thinking", "call", "edit", "result", "error"]
# A cutoff ends a turn early. A rewind takes back all since the entry that its `call` names.
SystemEvent = Literal["summary", "compaction", "event", "cutoff", "rewind"]
# Describes a session, and is never sent. A name is a title that the user gave. A task's `call` is
# its number. `paused` stands for an entry that the transcript itself shows to have been off.
Aside = Literal["title", "name", "todos", "task", "task-closed", "paused"]
Kind = Literal[Prose, Activity, SystemEvent, Aside]
Mode = Literal["whisper", "full", "off"]
ToolMode = Literal["read-only", "full", "off"]

PROSE: frozenset[Kind] = frozenset(get_args(Prose))
OPENS_TURN: frozenset[Kind] = frozenset({"prompt", "command"})
ASIDES: frozenset[Kind] = frozenset(get_args(Aside))


class Message(NamedTuple):
    """One thing said or done in a session."""

    entry: str  # the id of the transcript entry that it came from
    position: int  # that entry's index among the transcript's parsed lines
    time: float  # seconds since the epoch, or 0 if the entry does not say
    kind: Kind
    text: str
    tool: str = ""
    call: str = ""  # the id that pairs a tool call with its result
    files: tuple[str, ...] = ()  # that a call touches
    commits: tuple[str, ...] = ()  # that a result shows to have been made
    branch: str = ""


class Said(NamedTuple):
    """A message, less what its record says about all of its messages."""

    kind: Kind
    text: str
    tool: str = ""
    call: str = ""
    files: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()


COMMAND_OUTPUT = "[Command Output]"  # begins the event that follows a shell escape
ABOUT = "/about:"  # joins an entry's id to that of a summary which ends at that entry
FORGOTTEN = "[forgotten]"
WITHHELD = "[withheld, as it covers turns that were off, private or forgotten]"
