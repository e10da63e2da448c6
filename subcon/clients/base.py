"""What subcon needs from a coding client. Nothing past this interface knows a client's formats."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple, Protocol

from subcon.clients.glance import CLAUDE_CODE

if TYPE_CHECKING:
    from subcon.clients.installer import Installer
    from subcon.transcript.reader import Cursor, Reader

HookPoint = Literal["start", "prompt", "tool", "compacting", "compacted", "stop", "end"]

# A hook that cannot record that its turn is off says so, and the transcript becomes the record.
OFF_NOTICE = "This turn is off the record, and no later import will store it."


class HookEvent(NamedTuple):
    point: HookPoint
    session: str
    folder: Path  # where the client was started
    transcript: Path | None = None
    prompt: str = ""  # empty unless a person wrote it
    last_reply: str = ""
    is_fork: bool = False
    pid: int = 0  # the client's, if known
    parent: str = ""  # of a fork, if the client says
    is_shared: bool = False  # the hook's environment may be that of another terminal


class Client(Protocol):
    """Hooks load a client, so its `reader` and `installer` are imported only when they are used."""

    name: str  # in the store
    output_limit: int
    first_step: str  # what the user has to do after `install`
    files_by_project: bool  # does one folder of transcripts hold one project's?
    keeps_offsets: bool  # does a place in the file that a hook is given stay the same place?
    can_skip_shell: bool  # does it take a hook as a program and its arguments?

    def folder(self) -> Path:
        """Where it keeps its settings and transcripts."""

    def hook_event(self, command: str, payload: bytes) -> HookEvent | None:
        """None if the payload names no session, or is a subagent's."""

    def calling_session(self) -> str | None:
        """The session whose model has run this command, if that is how we were started."""

    def hook_output(self, point: HookPoint, context: str, notices: Sequence[str]) -> str:
        """What the hook prints. `context` is for the model, and `notices` are for the user."""

    def program(self) -> str:
        """How its model has to spell `subcon`."""

    def resume_command(self, session: str) -> list[str]: ...

    def output_size(self, text: str) -> int:
        """In the units of `output_limit`."""

    def transcripts(self) -> Iterator[tuple[str, Path]]:
        """Every main session on disk, with its transcript."""

    def locate(self, session: str, last_seen: Path | None) -> Path | None:
        """A session's transcript, which may have moved."""

    def open(self, path: Path) -> BinaryIO:
        """All of a transcript as JSON lines, however it is kept on disk."""

    def session_in_name(self, path: Path) -> str | None:
        """The session that a file is named for, unless it has been renamed."""

    def project_variables(self, folder: Path) -> Iterator[tuple[Path, bool, dict[str, str]]]:
        """Each file of a project that sets variables for hooks, the weakest first.

        With it comes whether it is meant to be one person's own, and its variables.
        """

    def users_variables(self) -> dict[str, str]:
        """What the user had set before any project had its say, as far as can be told."""

    def reader(self, file: BinaryIO, cursor: "Cursor | None" = None) -> "Reader": ...

    def installer(self) -> "Installer": ...


def install_command(client: Client) -> str:
    """As a message names it."""
    option = "" if client.name == CLAUDE_CODE else f" --client {client.name}"
    return f"`subcon install{option}`"
