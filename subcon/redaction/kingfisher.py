"""Kingfisher's scanner. Only its offline scan is used, never its validation of live keys.

Loading takes a quarter of a second from Kingfisher's cache, and some seconds to fill that cache.
"""

import functools
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from subcon.errors import SubconError

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

T = TypeVar("T")

_CHARACTERS_AHEAD = 16_000_000
_SLOW_SECONDS = 1.5
_loading = threading.Lock()


def scanner() -> "Scanner":
    with _loading:
        return _load()


def read_ahead(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[T]:
    """Pass items on, but go on reading while the rules load for the first that holds any text."""
    items = iter(items)
    ahead: deque[T] = deque()
    characters = 0
    for item in items:
        ahead.append(item)
        characters += size_of(item)
        if characters and (not _loader().is_alive() or characters > _CHARACTERS_AHEAD):
            break
    while ahead:
        yield ahead.popleft()
    yield from items


@functools.cache
def _loader() -> threading.Thread:
    def load() -> None:
        with suppress(SubconError):  # whoever needs the scanner meets the error again
            scanner()

    thread = threading.Thread(target=load)
    thread.start()
    return thread


@functools.cache
def _load() -> "Scanner":
    # Only a terminal command has anyone listening; the worker's stderr goes nowhere.
    news = "Loading the rules that find secrets. The first time takes a few seconds.\n"
    explanation = threading.Timer(_SLOW_SECONDS, sys.stderr.write, [news])
    explanation.start()
    try:
        from kingfisher_sdk import Scanner

        return Scanner()
    except Exception as error:
        raise SubconError(
            f"Secret detection cannot start ({type(error).__name__}), so nothing is stored or"
            " sent. Reinstall subcon."
        ) from error
    finally:
        explanation.cancel()
