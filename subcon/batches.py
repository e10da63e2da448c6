"""Grouping work by its size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(items: Iterable[T], size_of: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    """In order. A batch ends with the item that makes it large enough."""
    batch: list[T] = []
    size = 0
    for item in items:
        batch.append(item)
        if (size := size + size_of(item)) >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
