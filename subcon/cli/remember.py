from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from subcon.cli.options import (
    FOLDER,
    WordsCommand,
    chosen_project,
    json_option,
    maintain_store,
    opened,
)
from subcon.cli.terminal import say, show_json, show_table, wrapped
from subcon.core.projects import Project, project_name
from subcon.errors import SubconError
from subcon.home import find_home

if TYPE_CHECKING:
    from subcon.core.services.pins import Pin


def _complete(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    from subcon.core.services.lookup import list_pins

    try:
        found = list_pins(find_home(), None)
    except SubconError:
        return []
    return [CompletionItem(pin.id, help=pin.text) for pin in found if pin.id.startswith(start)]


@click.command("remember", cls=WordsCommand)
@click.argument("text", nargs=-1)
@click.option("--project", type=FOLDER, metavar="DIR", help="The project. Default: this one.")
@click.option("--all-projects", is_flag=True, help="Pin it to, or list, every project.")
@click.option("--list", "is_listing", is_flag=True, help="List the pins. So does giving no TEXT.")
@click.option("--remove", metavar="ID", shell_complete=_complete, help="Erase a pin.")
@json_option
def command(
    text: tuple[str, ...],
    project: Path | None,
    all_projects: bool,
    is_listing: bool,
    remove: str | None,
    as_json: bool,
) -> None:
    """Pin a fact. Claude is told it at every prompt that touches it, ahead of any history.

    \b
    Example:
      subcon remember "VAT is rounded per line, half-even"
      subcon remember --remove 5f3a9c1e
    """
    from subcon.core.services.lookup import list_pins

    if bool(text) + is_listing + (remove is not None) > 1:
        raise click.UsageError("Give TEXT, --list or --remove, and only one of them.")
    chosen = None if all_projects else chosen_project(project)
    if remove is not None:
        shown, news = [_remove(remove)], "Removed the pin {0.id}."
    elif text:
        shown, news = [_pin(" ".join(text), chosen)], "Pinned as {0.id}: {0.text}"
    else:
        shown, news = list_pins(find_home(), chosen.root if chosen else None), ""
    if as_json:
        show_json([pin._asdict() | {"project": pin.project or None} for pin in shown])
    elif news:
        click.echo(wrapped(news.format(shown[0])))
    elif shown:
        rows = [(pin.id, project_name(pin.project) or "(all)", pin.text) for pin in shown]
        show_table(("id", "project", "text"), rows, unbroken=("id",))
    else:
        say('Nothing is pinned. Pin a fact with `subcon remember "…"`.')


def _pin(text: str, project: Project | None) -> Pin:
    from subcon.core.services.pins import pin

    with opened(strict=False) as workspace:
        return pin(workspace, text, project)


def _remove(id: str) -> Pin:
    from subcon.core.services.erasure import record_erasure
    from subcon.core.services.pins import unpinning

    removed, erasure = unpinning(find_home(), id)
    record_erasure(find_home(), erasure)
    maintain_store("Erasing")
    return removed
