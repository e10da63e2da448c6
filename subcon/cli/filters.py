"""The options by which `search` and `sessions` choose sessions."""

from __future__ import annotations

import functools
import os
import re
import time
from collections.abc import Callable
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import click

from subcon.cli.options import FOLDER, chosen_project

TIME_WORDS = r"(?i)\b(today|yesterday|(?:this|last) (?:week|month)|\d{1,4} (?:day|week)s? ago)\b"
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


def period(text: str) -> tuple[float, float]:
    """The start and the end of a day or a named period. For a time or an age they are the same."""
    text = " ".join(text.split())
    if age := re.fullmatch(r"(\d{1,4}) ?([hdw])(?:ours?|ays?|eeks?)?(?: ago)?", text.lower()):
        moment = time.time() - int(age[1]) * _SECONDS[age[2]]
        return moment, moment
    try:
        if days := _named_days(text.lower()) or (
            len(text) <= 10 and (date.fromisoformat(text),) * 2
        ):
            first, last = (datetime(day.year, day.month, day.day) for day in days)
            return first.timestamp(), (last + timedelta(1)).timestamp()
        moment = datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter(
            "give a date like 2026-03-31, an age like 7d, or yesterday."
        ) from None
    return moment, moment


def start_of(text: str) -> float:
    return period(text)[0]


def end_of(text: str) -> float:
    return period(text)[1]


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them to the command as one argument, `filters`."""

    @click.option("--project", type=FOLDER, metavar="DIR", help="The project. Default: this one.")
    @click.option("--all-projects", is_flag=True, help="Every project.")
    @click.option(
        "--since",
        type=start_of,
        metavar="WHEN",
        help='A date (2026-03-31), an age (12h, 7d, 2w), yesterday or "last week".',
    )
    @click.option("--until", type=end_of, metavar="WHEN", help="The same. That day is included.")
    @click.option("--branch", metavar="NAME", help="Sessions that worked on this branch.")
    @click.option("--file", type=click.Path(), help="Sessions that changed this file.")
    @functools.wraps(command)
    def with_filters(
        project: Path | None,
        all_projects: bool,
        since: float | None,
        until: float | None,
        branch: str | None,
        file: str | None,
        **others: Any,
    ) -> None:
        from subcon.core.services.sessions import Filters

        root = None if all_projects else chosen_project(project).root
        command(filters=Filters(root, since, until, branch, file and _in_checkout(file)), **others)

    return with_filters


def _named_days(text: str) -> tuple[date, date] | None:
    today = date.today()
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    return {
        "today": (today, today),
        "yesterday": (today - timedelta(1),) * 2,
        "this week": (monday, today),
        "last week": (monday - timedelta(7), monday - timedelta(1)),
        "this month": (first, today),
        "last month": ((first - timedelta(1)).replace(day=1), first - timedelta(1)),
    }.get(text)


def _in_checkout(file: str) -> str:
    """The part of a path that is the same in every worktree. Any other name stays as typed."""
    from subcon.core.git import checkout_of

    path = Path(os.path.realpath(file))
    if path.exists() or os.path.isabs(file) or file.startswith(".."):
        for top in (checkout_of(Path.cwd()), checkout_of(path.parent)):
            if path.is_relative_to(top):
                return str(path.relative_to(top))
    return os.path.normpath(file)
