import sys
from pathlib import Path

import click

from subcon.cli.options import FOLDER, chosen_project, opened
from subcon.cli.terminal import count, say


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--project", type=FOLDER, metavar="DIR", help="Only this project. Default: all.")
def command(file: Path, project: Path | None) -> None:
    """Write the history, pins and local memory blocks to FILE, or to stdout for `-`.

    The file is redacted as the store is, but it is not encrypted.

    \b
    Example:
      subcon export backup.jsonl
      subcon export --project . - | gzip > shop.jsonl.gz
    """
    from subcon.core.services.transfer import export

    root = chosen_project(project).root if project else None
    with opened(strict=False) as workspace:
        written = export(workspace, sys.stdout.buffer if str(file) == "-" else file, root)
    say(f"Exported {count(written, 'session')}.")
