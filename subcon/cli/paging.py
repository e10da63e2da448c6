"""Showing Markdown on a terminal."""

import io
import os
import shutil
from collections.abc import Iterable, Iterator

import click
from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown

from subcon.cli.terminal import has_colour


def page_markdown(pieces: Iterable[str]) -> None:
    os.environ.setdefault("LESS", "FRX")  # as git does: colours, and no pager for one screenful
    click.echo_via_pager(_rendered(pieces), color=has_colour())


def _rendered(pieces: Iterable[str]) -> Iterator[str]:
    width = shutil.get_terminal_size().columns
    console = Console(file=io.StringIO(), width=width, force_terminal=has_colour())
    # Rich's own parser takes `<T>` for HTML and drops it, and runs a person's lines together.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    for piece in pieces:
        markdown = Markdown("", hyperlinks=False)
        markdown.parsed = parser.parse(piece)
        for token in (child for block in markdown.parsed for child in block.children or ()):
            token.type = "hardbreak" if token.type == "softbreak" else token.type
        with console.capture() as captured:
            console.print(markdown)
        yield captured.get().strip("\n") + "\n\n"
