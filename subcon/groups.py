"""Grouping work by its size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def groups_of(items: Iterable[T], size_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """In order. A group ends with the item that makes it large enough."""
    group: list[T] = []
    size = 0
    for item in items:
        group.append(item)
        if (size := size + size_of(item)) >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group
