import click

from subcon.cli.options import WordsCommand, chosen_project
from subcon.cli.terminal import wrapped
from subcon.home import find_home
from subcon.invocation import program
from subcon.settings import load_settings


# The model may run this unasked, so it must never gain an option that writes or looks elsewhere.
@click.command("recall", cls=WordsCommand)
@click.argument("words", nargs=-1)
@click.option("--at", metavar="REF", help="Print the conversation around a reference.")
def command(words: tuple[str, ...], at: str | None) -> None:
    """Print what this project's earlier sessions say about some words, sized for a model.

    It only reads, and it sees only the project of the session that runs it.

    \b
    Example:
      subcon recall tax rounding
      subcon recall --at 3f1c9a52:42
    """
    from subcon.core.services.recall import caller_of, look_up, read_at
    from subcon.core.services.recall_text import conversation_text, findings_text

    if bool(words) == bool(at):
        raise click.UsageError("Give either words or --at REF.")
    home, how = find_home(), f"{program()} recall --at {{}}"
    settings = load_settings(home)
    caller = caller_of(home, settings, chosen_project(read_only=True))
    if at:
        text = conversation_text(read_at(home, caller, at), how)
    else:
        text = findings_text(look_up(home, settings, caller, " ".join(words)), how)
    click.echo(wrapped(text, hanging="  "))
