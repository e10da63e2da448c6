"""Talking to a person: data on stdout, everything else on stderr, and plain text in a pipe.

Whatever is printed is cleaned first and never parsed as markup. Rich is imported only to draw on
a terminal, because it takes as long to load as the rest of a command.
"""

import json
import os
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal
from unicodedata import east_asian_width

import click

from subcon.errors import SubconError
from subcon.markup import clean, one_line

Style = Literal["bold", "dim", "good", "bad", "match", "tag"]

_STYLES: dict[Style, Callable[[str], str]] = {
    "bold": lambda text: click.style(text, bold=True),
    "dim": lambda text: click.style(text, dim=True),
    "good": lambda text: click.style(text, fg="green"),
    "bad": lambda text: click.style(text, fg="red"),
    "match": lambda text: click.style(text, fg="yellow", bold=True),
    "tag": lambda text: click.style(text, fg="cyan"),
}


def styled(text: str, style: Style) -> str:
    """Text for stdout, in colour if that is a terminal which wants it."""
    return _STYLES[style](clean(text)) if has_colour() else clean(text)


def has_colour() -> bool:
    return (
        sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> str:
    if not sys.stdout.isatty():
        return indent + clean(text)
    return _fill(text, indent, indent if hanging is None else hanging)


def fitted(text: str, used: int = 0) -> str:
    """One line, cut to what is left of a terminal's width."""
    room = max(20, _width() - used) if sys.stdout.isatty() else 1000
    line = one_line(text, room)
    while len(line) + sum(east_asian_width(char) in "WF" for char in line) > room:
        line = line[:-2] + "…"
    return line


def say(message: str) -> None:
    click.echo(_fill(message, "", "") if sys.stderr.isatty() else clean(message), err=True)


def say_list(heading: str, items: Sequence[str]) -> None:
    """Nothing, if there are none."""
    if items:
        say("\n  ".join([heading, *items]))


def show_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2, default=str))


def show_fields(fields: Sequence[tuple[str, str]]) -> None:
    width = max(len(name) for name, _ in fields) + 2
    for name, value in fields:
        text = wrapped(value, " " * width)
        click.echo(styled(name.ljust(width), "bold") + text[width:])


def show_table(
    headings: Sequence[str], rows: Sequence[Sequence[object]], unbroken: Sequence[str] = ()
) -> None:
    """A table on a terminal; in a pipe, a line of tab-separated cells for each row."""
    cells = [[" ".join(clean(str(cell)).split()) for cell in row] for row in (headings, *rows)]
    if not sys.stdout.isatty():
        click.echo("\n".join("\t".join(row) for row in cells))
        return
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(h.upper(), overflow="fold", no_wrap=h in unbroken) for h in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for row in cells[1:]:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def confirm(question: str, *, yes: bool) -> None:
    """Go on only with the user's consent."""
    try:
        is_agreed = yes or click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        raise SubconError("Nothing was done. Pass --yes to go ahead without being asked.") from None
    if not is_agreed:
        raise SubconError("Nothing was done.")


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the amount done and the total."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def ago(moment: float) -> str:
    if not moment:
        return "never"
    for seconds, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if (number := int((time.time() - moment) // seconds)) > 0:
            return f"{count(number, unit)} ago"
    return "just now"


def _width() -> int:
    return shutil.get_terminal_size().columns - 1


def _fill(text: str, indent: str, hanging: str) -> str:
    wrapper = textwrap.TextWrapper(
        _width(),
        indent,
        hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(wrapper.fill(line) for line in clean(text).split("\n"))
