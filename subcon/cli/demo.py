import tempfile
from pathlib import Path

import click

from subcon.cli.highlighting import highlighted
from subcon.cli.terminal import styled, wrapped


@click.command("demo")
def command() -> None:
    """Play sample sessions through the real hooks, and show what Claude is told.

    It runs in a throwaway folder, with no account and no network.

    \b
    Example:
      subcon demo
    """
    from subcon.demo.scenes import scenes

    with tempfile.TemporaryDirectory(prefix="subcon-demo-") as folder:
        for heading, text in scenes(Path(folder).resolve()):
            click.echo(styled(wrapped(heading), "bold"))
            lines = (wrapped(line, "  ", "    ") for line in text.splitlines())
            click.echo(highlighted("\n".join(lines), "xml") + "\n")
    click.echo("To do this for your own sessions: subcon install")
