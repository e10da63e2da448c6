"""Kingfisher's scanner. Only its offline scan is used, never its validation of live keys.

Loading its rules costs more than all the rest of a turn, nearly all of it for the filters that
weed out false matches. So text first goes through a prefilter, which is the same patterns without
those filters, and the whole rules are loaded only once that has matched.
"""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from subcon.errors import SubconError
from subcon.files import write_atomic
from subcon.redaction.rule_cache import cache_folder

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Rules, Scanner

_SLOW_SECONDS = 1.5


def scan(data: bytes) -> list["Finding"]:
    screen = None if scanner.cache_info().currsize else prefilter()
    return [] if screen and not screen.scan(data) else scanner().scan(data)


@cache
def scanner() -> "Scanner":
    with _loading():
        from kingfisher_sdk import Scanner

        return Scanner(_rules())


@cache
def prefilter() -> "Scanner | None":
    """None until `compile_rules` has made it."""
    with _loading():
        from kingfisher_sdk import Rules, Scanner

        if (file := _prefilter_file()) and file.exists():
            with suppress(ValueError, RuntimeError):  # it is damaged, and the whole rules will do
                return Scanner(Rules([file], builtins=False, cache_dir=file.parent))
        return None


def compile_rules() -> None:
    """Fill the cache, so that no later process has to. Raises if Kingfisher cannot be loaded."""
    if prefilter():
        return
    with _loading():
        rules = _rules()
        patterns = (rules.detail(rule["id"])["pattern"] for rule in rules.metadata())
        plain = [
            {"id": f"subcon.{number}", "name": "Any", "pattern": pattern, "confidence": "high"}
            for number, pattern in enumerate(patterns)
        ]
    if file := _prefilter_file():
        with suppress(OSError):  # a cache may be read-only
            write_atomic(file, json.dumps({"rules": plain}).encode())
    prefilter.cache_clear()
    prefilter()


def cache_problem() -> str | None:
    with _loading():
        if cache_folder():
            return None
    return (
        "The rules that find secrets cannot be cached, so each turn costs seconds in the"
        " background. Set KF_RULE_CACHE_DIR to a folder that only you can write to, with no folder"
        " above it that others can."
    )


@cache
def _rules() -> "Rules":
    from kingfisher_sdk import Rules

    return Rules(cache=bool(cache_folder()), cache_dir=cache_folder())


def _prefilter_file() -> Path | None:
    from kingfisher_sdk import __version__

    return (folder := cache_folder()) and folder / f"subcon-prefilter-{__version__}.yml"


@contextmanager
def _loading() -> Iterator[None]:
    # Only a terminal command has anyone listening; the worker's stderr goes nowhere.
    explanation = threading.Timer(_SLOW_SECONDS, _explain)
    explanation.start()
    try:
        yield
    except Exception as error:
        raise SubconError(
            f"Secret detection cannot start ({type(error).__name__}), so nothing is stored or"
            " sent. Reinstall subcon."
        ) from error
    finally:
        explanation.cancel()


@cache
def _explain() -> None:
    sys.stderr.write("Loading the rules that find secrets. The first time takes some seconds.\n")
