"""The click group, and the one place where errors become messages."""

import io
import sys
from importlib import import_module
from typing import TYPE_CHECKING

import click

from subcon.errors import StoreNotReadyError, SubconError, cause_of

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# A command's module is imported only when it runs, so the summaries for --help are kept here.
SECTIONS = {
    "Get started": {
        "demo": "See it work on sample sessions, changing nothing.",
        "install": "Add the hooks and import the history.",
        "status": "Show whether all is well, and what to do if not.",
        "config": "Show and change settings.",
        "uninstall": "Remove the hooks.",
    },
    "Look things up": {
        "search": "Find past sessions.",
        "sessions": "List past sessions, newest first.",
        "recall": "Print the best passages, sized for a model.",
        "inspect": "Read a session. Short for inspect-transcript.",
        "mcp": "Offer recall to an MCP client.",
    },
    "Correct and carry the memory": {
        "remember": "Pin a fact, or list and remove pins.",
        "forget": "Erase sessions or a passage for good.",
        "move": "Make a project's memory follow it to another folder.",
        "export": "Write the history to a file.",
        "import": "Merge such a file into this history.",
    },
    "Work with an agent": {
        "agents": "List, choose and talk to agents.",
        "sync": "Capture and deliver now, or import transcripts.",
        "migrate": "Upgrade the plugin's legacy conversation maps.",
    },
    "See what the model gets": {
        "start-session": "Preview the briefing, or open a session's conversation.",
        "whisper": "Preview what a prompt would be told.",
        "inspect-transcript": "Print a session as an agent would get it.",
    },
}
COMMANDS = {name: summary for section in SECTIONS.values() for name, summary in section.items()}
_MODULES = {"inspect": "inspect_transcript", "import": "import_file"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = _MODULES.get(cmd_name, cmd_name.replace("-", "_"))
        command: click.Command = import_module(f"subcon.cli.{module}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in self.list_commands(ctx) and not ctx.resilient_parsing:
            from difflib import get_close_matches

            for nearest in get_close_matches(args[0], COMMANDS, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {nearest!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, commands in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), text) for name, text in commands.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        matching = (item for item in COMMANDS.items() if item[0].startswith(incomplete))
        commands = [CompletionItem(name, help=summary) for name, summary in matching]
        return commands + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="subcon", message="%(prog)s %(version)s")
def cli() -> None:
    """A memory for Claude Code and Codex.

    \b
    Example:
      subcon install
      subcon search "why did we drop redis"
    """
    from subcon.clients.registry import DEFAULT_CLIENT, current_folder
    from subcon.core.trust import enforce_trust

    enforce_trust(DEFAULT_CLIENT, current_folder())  # a command that Claude runs has its variables


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            cli(prog_name="subcon")
        except StoreNotReadyError:
            from subcon.cli.options import maintain_store

            maintain_store("Bringing the store up to date")
            cli(prog_name="subcon")
    except Exception as error:
        sys.exit(f"Error: {_explain(error)}")


def _explain(error: Exception) -> str:
    from subcon.home import find_home
    from subcon.log import log_failure, start_log
    from subcon.markup import clean, one_line

    if isinstance(error, SubconError):
        return clean(str(error))
    if isinstance(error, OSError):
        return one_line(
            f"{error.filename}: {error.strerror}." if error.filename else str(error), 2000
        )
    if isinstance(error, UnicodeEncodeError):
        return f"{error.object[:200]!a} is not UTF-8 text. Check the terminal's encoding."
    start_log(find_home().log)
    log_failure("A command", error)
    return cause_of(error)
