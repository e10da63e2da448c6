"""Writes the files that are made from the program itself.

    python docs/generate.py

The tests fail if the command reference or the completions are out of date.
"""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import click
from click.shell_completion import get_completion_class
from rich.console import Console
from rich.text import Text

from subcon.cli.main import cli

ROOT = Path(__file__).parent.parent
_COMPLETIONS = {"bash": "subcon.bash", "zsh": "_subcon", "fish": "subcon.fish"}


def contexts(command=cli, name="subcon", parent=None):
    """A context for every command and subcommand."""
    settings = {"terminal_width": 80} | command.context_settings
    context = click.Context(command, parent, name, **settings)
    yield context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            if (found := command.get_command(context, child)).name == child:  # or it is an alias
                yield from contexts(found, child, context)


def generated():
    sections = (f"## {c.command_path}\n\n```text\n{c.get_help()}\n```\n" for c in contexts())
    files = {"docs/commands.md": "\n".join(["# Commands\n\nGenerated from `--help`.\n", *sections])}
    for shell, name in _COMPLETIONS.items():
        script = get_completion_class(shell)(cli, {}, "subcon", "_SUBCON_COMPLETE")
        files[f"completions/{name}"] = script.source_template % script.source_vars()
    # Click's test for being autoloaded holds only at the first Tab, and so loses the second.
    autoloaded = ("$zsh_eval_context[-1] == loadautofunc", "$funcstack[1] == _subcon")
    files["completions/_subcon"] = files["completions/_subcon"].replace(*autoloaded)
    return files


def picture():
    """The start of a real run of `subcon demo`."""
    # With subcon on PATH, the output names it and not the place where it is installed.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    demo = [sys.executable, "-m", "subcon", "demo"]
    output = subprocess.check_output(demo, env=os.environ | {"PATH": path}, text=True)
    text = Text("$ subcon demo\n\n" + output[: output.index("Each session also")].rstrip())
    text.highlight_regex(r"</?\w[^<>]*>", "cyan")
    text.highlight_regex(r"(?m)^\S.*", "bold")
    text.highlight_regex(r"subcon: .*", "green")
    console = Console(record=True, width=116, file=io.StringIO())
    console.print(text)
    svg = console.export_svg(title="subcon", unique_id="subcon")
    return re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # they load from another site


if __name__ == "__main__":
    for name, content in (generated() | {"docs/demo.svg": picture()}).items():
        (ROOT / name).write_text(content, "utf-8")
