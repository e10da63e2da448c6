"""The tools that only look: Read, Grep and Glob."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated

import regex  # unlike `re`, it can give up on a pattern that runs away
from msgspec import Meta, Struct

from subcon.core.tools.checkout import Checkout, ToolError
from subcon.markup import keep_start
from subcon.redaction.redact import redact

SEARCH_SECONDS = 10
_MOST_RESULTS = 200
_LONGEST_LINE = 500
_GLOB_SYNTAX = {
    "**/": "(?:.*/)?",
    "**": ".*",
    "*": "[^/]*",
    "?": "[^/]",
    "[!": "[^",
    "[": "[",
    "]": "]",
    "-": "-",
}

Pattern = Annotated[str, Meta(max_length=500)]


class Read(Struct):
    """Read a text file of the project, with line numbers."""

    file_path: str
    offset: Annotated[int, Meta(ge=0, description="The first line to read, from 1.")] = 1
    limit: Annotated[int, Meta(ge=1, description="How many lines to read.")] = 400

    def run(self, checkout: Checkout) -> str:
        first = max(self.offset, 1)
        lines = _redacted_lines(checkout.read(self.file_path))[first - 1 : first - 1 + self.limit]
        numbered = (
            f"{n}\t{keep_start(line, 4 * _LONGEST_LINE)}" for n, line in enumerate(lines, first)
        )
        return "\n".join(numbered) or "No lines there."


class Grep(Struct):
    """Find the lines that match a regular expression, in the project or a part of it."""

    pattern: Pattern
    path: str = "."

    def run(self, checkout: Checkout) -> str:
        return _first_results(self._matches(checkout))

    def _matches(self, checkout: Checkout) -> Iterator[str]:
        pattern, clock = _compile(self.pattern), _Clock()
        if checkout.inside(self.path).is_file():
            checkout.file(self.path)
        for name in checkout.names(self.path):
            with suppress(ToolError, PermissionError):
                data = checkout.read(name)
                if pattern.search(
                    data.decode(errors="replace").replace("\r", ""), timeout=clock.left()
                ):
                    # Matching again on the redacted text stops a pattern from probing a secret.
                    for number, line in enumerate(_redacted_lines(data), 1):
                        if pattern.search(line, timeout=clock.left()):
                            yield f"{name}:{number}:{keep_start(line, _LONGEST_LINE)}"


class Glob(Struct):
    """List the project's files that match a pattern such as src/**/*.py."""

    pattern: Pattern

    def run(self, checkout: Checkout) -> str:
        return _first_results(self._matches(checkout))

    def _matches(self, checkout: Checkout) -> Iterator[str]:
        glob = self.pattern.removeprefix(f"{checkout.root.as_posix()}/").removeprefix("./")
        if glob.startswith(("/", "~")) or ".." in glob.split("/"):
            raise ToolError(f"Refused: {self.pattern} is outside the project.")
        pattern, clock = _compile(_translate(glob)), _Clock()
        for name in checkout.names():
            if pattern.fullmatch(name, timeout=clock.left()):
                with suppress(ToolError):
                    checkout.file(name)
                    yield name


class _Clock:
    def __init__(self) -> None:
        self._deadline = time.monotonic() + SEARCH_SECONDS

    def left(self) -> float:
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return seconds


def _redacted_lines(data: bytes) -> list[str]:
    # The whole file is redacted, since one line of a private key does not look like a secret.
    return (
        redact(data.decode("utf-8-sig", "replace"), keep_lines=True).removesuffix("\n").split("\n")
    )


def _compile(pattern: str) -> regex.Pattern[str]:
    # `regex` unrolls counted repeats as it compiles, where no timeout applies.
    if math.prod(max(1, int(count)) for count in regex.findall(r"\{(\d+)", pattern)) > 100_000:
        raise ToolError("The pattern's repeat counts are too large.")
    if regex.search(r"\(\?(?:[R&]|P>|[+-]?\d)", pattern):
        raise ToolError("Recursive patterns are not supported.")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except regex.error as error:
        raise ToolError(f"The pattern is not valid: {error}.") from None


def _translate(glob: str) -> str:
    parts = []
    for token in regex.findall(r"\*\*/?|\[!|\{[^{}]*\}|.", glob):
        if token.startswith("{") and token.endswith("}"):
            parts.append(f"(?:{'|'.join(map(_translate, token[1:-1].split(',')))})")
        else:
            parts.append(_GLOB_SYNTAX.get(token) or regex.escape(token))
    return "".join(parts)


def _first_results(results: Iterator[str]) -> str:
    lines: list[str] = []
    try:
        lines.extend(islice(results, _MOST_RESULTS))
    except TimeoutError:
        lines.append(f"Stopped after {SEARCH_SECONDS} s. Try a simpler pattern or a narrower path.")
    if len(lines) == _MOST_RESULTS:
        lines.append(f"Stopped at {_MOST_RESULTS} results.")
    return "\n".join(lines) or "No matches."
