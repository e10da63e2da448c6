from pathlib import Path

import click

from subcon.cli.options import FOLDER, json_option, opened
from subcon.cli.terminal import count, show_json, wrapped


@click.command("move")
@click.argument("old", type=FOLDER)
@click.argument("new", type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
def command(old: Path, new: Path, as_json: bool) -> None:
    """File the project at OLD under the one at NEW: its history, pins, agent and exclusion.

    A repository that is renamed or moved is followed by itself. This is for what is not, such as a
    plain folder, a new clone or a worktree that is long gone. No file of a project is touched.

    \b
    Example:
      subcon move ~/code/shop ~/code/store
    """
    from subcon.core.services.move import move

    with opened(strict=False) as workspace:
        moved = move(workspace, old, new)
    if as_json:
        show_json({"sessions": moved})
    else:
        click.echo(wrapped(f"Moved {count(moved, 'session')} to {new.resolve()}."))
