from importlib.util import find_spec
from pathlib import Path

import click

from subcon.errors import SubconError
from subcon.home import find_home


@click.command("mcp")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The project. Default: the one that it is started in.",
)
def command(project: Path | None) -> None:
    """Offer `recall` to an MCP client, over stdio. It only reads, and only one project.

    The client starts this command. It needs the extra `subcon[mcp]`.

    \b
    Example:
      subcon mcp --project ~/shop
      claude mcp add --scope user subcon -- subcon mcp
    """
    if not find_spec("mcp"):
        raise SubconError(
            "This needs the MCP SDK. Install subcon with its extra, as `subcon[mcp]`."
        )
    from subcon.clients.registry import current_folder
    from subcon.mcp.server import serve

    serve(find_home(), project.absolute() if project else current_folder())
