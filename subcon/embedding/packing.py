"""Vectors as bytes, in two sizes: a sketch to scan them all by, and a byte for each dimension."""

from collections.abc import Sequence

import numpy as np

from subcon.embedding.model import Vector


def packed(vector: Vector) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8).data)


def sketch(vector: Vector) -> bytes:
    """The sign of each dimension, padded to whole 64-bit words."""
    signs = np.packbits(vector > 0).tobytes()
    return signs + bytes(-len(signs) % 8)


def blank_sketch(dimensions: int) -> bytes:
    return sketch(np.zeros(dimensions, np.float32))


def cosines(query: Vector, vectors: Sequence[bytes]) -> list[float]:
    """Against packed vectors."""
    rows = np.frombuffer(b"".join(vectors), np.int8).reshape(-1, len(query)).astype(np.float32)
    found: list[float] = (rows @ query / np.linalg.norm(rows, axis=1)).tolist()
    return found


def nearest_sketches(query: Vector, sketches: bytes, count: int) -> list[int]:
    """The positions of those that share the most signs with the query, in no order."""
    own = np.frombuffer(sketch(query), np.uint64)
    rows = np.frombuffer(sketches, np.uint64).reshape(-1, len(own))
    if len(rows) <= count:
        return list(range(len(rows)))
    distances = np.bitwise_count(rows ^ own).sum(axis=1, dtype=np.uint16)
    positions: list[int] = np.argpartition(distances, count)[:count].tolist()
    return positions
