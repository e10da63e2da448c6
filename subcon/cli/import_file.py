from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

import click

from subcon.cli.options import chosen_project, json_option, opened
from subcon.cli.terminal import count, progress, say, say_list, show_json


@click.command("import")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the file's only project is on this machine.",
)
@json_option
def command(file: BinaryIO, project: Path | None, as_json: bool) -> None:
    """Merge an export, or stdin for `-`, into this history. Nothing is sent to an agent.

    What either side has forgotten is forgotten here. A second run adds nothing.

    \b
    Example:
      subcon import backup.jsonl
      gunzip -c shop.jsonl.gz | subcon import -
    """
    from subcon.core.services.transfer import import_file

    into = chosen_project(project).root if project else None
    with opened(strict=False) as workspace, progress("Importing") as on_progress:
        merged = import_file(workspace, file, into, on_progress)
    missing, excluded = sorted(merged.missing_folders), sorted(merged.excluded)
    if as_json:
        lists = {"missing_folders": missing, "excluded": excluded}
        show_json(asdict(merged) | {"sessions": len(merged.sessions)} | lists)
    else:
        messages, sessions = (
            count(merged.messages, "message"),
            count(len(merged.sessions), "session"),
        )
        memory = f"{count(merged.pins, 'pin')} and {count(merged.blocks, 'memory block')}"
        click.echo(f"Imported {messages} from {sessions}, {memory}.")
    for number, thing in ((merged.erased, "session"), (merged.unpinned, "pin")):
        if number:
            say(f"Erased {count(number, thing)} that the other side had forgotten.")
    say_list("Left out, since they are excluded here:", excluded)
    say_list("Not on this machine; `subcon move OLD NEW` says where each is:", missing)
