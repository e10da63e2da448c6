from __future__ import annotations

import re
from typing import TYPE_CHECKING

import click

from subcon.cli.filters import TIME_WORDS, filter_options
from subcon.cli.options import WordsCommand, json_option
from subcon.cli.terminal import fitted, has_colour, say, show_json, styled, wrapped
from subcon.clients.glance import TITLES
from subcon.core.projects import project_name
from subcon.home import find_home
from subcon.settings import read_settings

if TYPE_CHECKING:
    from subcon.core.services.search import Hit
    from subcon.core.services.sessions import Filters


@click.command("search", cls=WordsCommand)
@click.argument("query", nargs=-1, required=True)
@filter_options
@click.option("--limit", type=click.IntRange(1), default=10, metavar="N", help="Default: 10.")
@json_option
def command(query: tuple[str, ...], filters: Filters, limit: int, as_json: bool) -> None:
    """Find past sessions, best first, each with the passages that match.

    QUERY is plain text: words, a question, an identifier, a commit or a pasted error.

    \b
    Example:
      subcon search "why did we drop redis"
      subcon search --all-projects --since 2w ECONNRESET
    """
    from subcon.core.services.search import search

    home = find_home()
    hits, roots, problems = search(home, read_settings(home), " ".join(query), filters, limit)
    for problem in problems:
        say(problem)
    if as_json:
        show_json([hit._asdict() for hit in hits])
    else:
        for number, hit in enumerate(hits):
            click.echo("\n" * bool(number), nl=False)
            _show(hit, roots)
    if not (hits or as_json):
        is_plain = filters.root and not filters.narrows_project
        say(
            f"Nothing found in {filters.root}. Try --all-projects."
            if is_plain
            else "Nothing found."
        )
    if filters.since is None and (when := re.search(TIME_WORDS, " ".join(query))):
        say(f'"{when[0]}" was searched for as words. To go by date, give --since "{when[0]}".')


def _show(hit: Hit, roots: set[str]) -> None:
    click.echo(styled(fitted(hit.title or "(no title)"), "bold"))
    details = filter(
        None, (hit.date, project_name(hit.project), hit.ref, TITLES[hit.client], hit.branch)
    )
    click.echo(styled("  " + fitted(" · ".join(details), 2), "dim"))
    for line in hit.excerpt.splitlines():
        text = wrapped(line, "  ", "    ")
        click.echo(_highlighted(text, roots) if has_colour() else text)
    click.echo(styled(f"  {hit.resume or f'{hit.session_id} (its transcript is gone)'}", "dim"))


def _highlighted(text: str, roots: set[str]) -> str:
    # A match starts a word or a hump of an identifier, and runs on through its ending.
    forms = (
        rf"(?:(?<![A-Za-z0-9])|(?<=[a-z])(?=[A-Z]))(?i:{re.escape(root)})[a-z]*"
        if root.isascii()
        else re.escape(root)
        for root in sorted(roots, key=len, reverse=True)
    )
    return re.sub("|".join(forms), lambda match: styled(match[0], "match"), text)
