"""Kingfisher's scanner. Only its offline scan is used, never its validation of live keys.

Loading takes a quarter of a second from Kingfisher's cache, and some seconds to fill that cache.
"""

import functools
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from subcon.errors import SubconError

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_SLOW_SECONDS = 1.5
_loading = threading.Lock()


def scanner() -> "Scanner":
    with _loading:
        return _load()


def preload() -> None:
    """Start loading, so that it overlaps with reading a transcript."""

    def load() -> None:
        with suppress(SubconError):  # whoever needs the scanner meets the error again
            scanner()

    threading.Thread(target=load).start()


@functools.cache
def _load() -> "Scanner":
    # Only a terminal command has anyone listening; the worker's stderr goes nowhere.
    news = "Compiling the rules that find secrets. This takes a few seconds, once.\n"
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
