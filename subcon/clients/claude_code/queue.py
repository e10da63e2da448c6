"""Prompts that were typed during a turn. Some versions record them only as queue operations."""

from collections.abc import Iterator

from msgspec import Struct

from subcon.transcript.anchor import fingerprint

_MOST_QUEUED = 50


class _Queued(Struct, array_like=True):
    offset: int  # of its record, since a cursor may hold no text
    digest: int
    is_taken: bool = False  # by the running turn
    is_told: bool = False  # by a record of its own, or by us


class PromptQueue(Struct):
    items: list[_Queued] = []

    def apply(self, operation: str | None, text: str, offset: int) -> None:
        waiting = [item for item in self.items if not item.is_taken]
        named = [item for item in waiting if item.digest == fingerprint(text)] or waiting
        if operation == "enqueue":
            self.items = [*self.items[-_MOST_QUEUED:], _Queued(offset, fingerprint(text))]
        elif operation == "remove" and named:
            named[0].is_taken = True
        elif operation == "dequeue" and named:  # it opens a turn of its own
            self.items.remove(named[0])
        elif operation == "popAll":  # the user took them back
            self.items = [item for item in self.items if item.is_taken]

    def is_news(self, text: str) -> bool:
        """A record of its own has come for a queued prompt. Has it not been told yet?"""
        for item in self.items:
            if item.digest == fingerprint(text):
                was_told, item.is_told = item.is_told, True
                if item.is_taken:
                    self.items.remove(item)
                return not (was_told and item.is_taken)
        return True

    def untold(self) -> Iterator[int]:
        """The offsets of those that a turn has taken, and that have had no record of their own."""
        for item in self.items:
            if item.is_taken and not item.is_told:
                item.is_told = True
                yield item.offset

    def end_turn(self) -> None:
        self.items = [item for item in self.items if not (item.is_taken and item.is_told)]
