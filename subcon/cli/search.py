import re
import sys
from difflib import get_close_matches
from pathlib import Path

import click

from subcon.cli.options import FOLDER, chosen_project, json_option, moment
from subcon.cli.terminal import say, show_json, styled, wrapped
from subcon.core.projects import project_name
from subcon.home import find_home


# A query may hold anything, such as `--force` or `-1`, so unknown options are words too.
@click.command(
    "search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
@click.argument("query", nargs=-1, required=True)
@click.option("--project", type=FOLDER, metavar="DIR", help="The project. Default: this one.")
@click.option("--all-projects", is_flag=True, help="Search every project.")
@click.option(
    "--since", type=moment, metavar="DATE", help="A date (2026-03-31) or an age (12h, 7d, 2w)."
)
@click.option("--limit", type=click.IntRange(1), default=10, metavar="N", help="Default: 10.")
@json_option
def command(
    query: tuple[str, ...],
    project: Path | None,
    all_projects: bool,
    since: float | None,
    limit: int,
    as_json: bool,
) -> None:
    """Find past sessions, best first, each with the passages that match.

    QUERY is plain text: words, a question, an identifier or a pasted error.

    \b
    Example:
      subcon search "why did we drop redis"
      subcon search --all-projects --since 2w ECONNRESET
    """
    from subcon.core.services.search import search

    _refuse_mistyped_options(query)
    root = None if all_projects else chosen_project(project).root
    hits, roots = search(find_home(), " ".join(query), root, since, limit)
    if as_json:
        show_json([hit.as_json() for hit in hits])
        return
    if not hits:
        say(f"Nothing found in {root}. Try --all-projects." if root else "Nothing found.")
    for number, hit in enumerate(hits):
        if number:
            click.echo()
        click.echo(styled(hit.title or "(no title)", "bold"))
        click.echo(styled(f"  {hit.date}  {project_name(hit.project)}  {hit.session_id}", "dim"))
        for line in hit.excerpt.splitlines():
            click.echo(_highlighted(wrapped(line, "  ", "    "), roots))


def _refuse_mistyped_options(query: tuple[str, ...]) -> None:
    ctx = click.get_current_context()
    if query == ("-h",):
        click.echo(ctx.get_help())
        ctx.exit()
    options = [name for param in ctx.command.params for name in param.opts if name[0] == "-"]
    for word in query if "--" not in sys.argv else ():
        if re.fullmatch(r"--[a-z-]{2,}", word):
            longer = [option for option in options if option.startswith(word)]
            for option in longer or get_close_matches(word, options, cutoff=0.8):
                ctx.fail(f"Did you mean {option}? To search for {word}, put -- before it.")


def _highlighted(text: str, roots: set[str]) -> str:
    # A match starts a word or a hump of an identifier, and runs on through its ending.
    forms = (
        rf"(?:(?<![A-Za-z0-9])|(?<=[a-z])(?=[A-Z]))(?i:{re.escape(root)})[a-z]*"
        if root.isascii()
        else re.escape(root)
        for root in sorted(roots, key=len, reverse=True)
    )
    return re.sub("|".join(forms), lambda match: styled(match[0], "match"), text)
