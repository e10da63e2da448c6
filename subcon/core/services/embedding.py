"""Giving passages their vectors, newest first, a few at a time so that nothing waits for it."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from subcon.core.capture.history import OnProgress
from subcon.embedding.loading import load_model, usable_model
from subcon.home import Home
from subcon.locks import locked
from subcon.settings import Settings, read_settings
from subcon.store import passages, vectors
from subcon.store.database import Store, existing_store, transaction
from subcon.store.passages import Passage
from subcon.store.vectors import Gap, Sketches
from subcon.store.worth import is_narration
from subcon.values import PROSE

if TYPE_CHECKING:
    from subcon.embedding.model import Model

_LOCK = "embedding"
_SHORTEST = 40  # characters
_PER_COMMIT = 64  # passages; it divides a block
_SECONDS_PER_ROUND = 10  # after which newer sessions and changed settings are looked for


def share_embedded(home: Home, settings: Settings) -> float:
    """Raises if the model cannot be used."""
    done, total = _coverage(home, settings)
    if done < total:
        load_model(usable_model(home, settings.meaning))
    return done / total if total else 1


def embed_unless_busy(home: Home, on_progress: OnProgress = lambda done, total: None) -> bool:
    """False if another process is at it."""
    with locked(home.lock_file(_LOCK), wait=False) as is_ours:
        while is_ours and _one_round(home, on_progress):
            pass
    return is_ours


def embed_all(home: Home, settings: Settings, on_progress: OnProgress) -> None:
    while not embed_unless_busy(home, on_progress):
        on_progress(*_coverage(home, settings))
        time.sleep(0.5)


def _coverage(home: Home, settings: Settings) -> tuple[int, int]:
    model = usable_model(home, settings.meaning).identity
    with existing_store(home.journal) as store:
        return vectors.coverage(store, model) if store else (0, 0)


def _one_round(home: Home, on_progress: OnProgress) -> bool:
    """Returns whether it got anywhere."""
    if (choice := read_settings(home).meaning) == "off":
        return False
    files, deadline = usable_model(home, choice), time.monotonic() + _SECONDS_PER_ROUND
    with existing_store(home.journal) as store:
        if not (store and (gaps := vectors.gaps(store, files.identity))):
            return False
        model = load_model(files)
        done, total = vectors.coverage(store, model.identity)
        filled = False
        for piece in (piece for gap in gaps for piece in _pieces(gap)):
            filled |= _fill(store, model, piece)
            on_progress(done := done + piece.passages, total)
            if time.monotonic() > deadline:
                break
    return filled


def _pieces(gap: Gap) -> Iterator[Gap]:
    first, end = gap.first, gap.first + gap.passages
    while first < end:
        stop = min(end, first - first % _PER_COMMIT + _PER_COMMIT)
        yield Gap(gap.session, first, stop - first)
        first = stop


def _fill(store: Store, model: "Model", gap: Gap) -> bool:
    from subcon.embedding.packing import blank_sketch, packed, sketch  # with the model's libraries

    numbers, blank = range(gap.first, gap.first + gap.passages), blank_sketch(model.dimensions)
    places = [(gap.session, number) for number in numbers]
    read = passages.at(store, places)
    embedded = {p.number: model.embed(p.text) for p in read if _is_worth_it(p)}
    data = b"".join(sketch(embedded[n]) if n in embedded else blank for n in numbers)
    with transaction(store):
        # Any of it may have been forgotten meanwhile.
        is_next = vectors.embedded(store, model.identity, gap.session) == gap.first
        if not (is_next and read and passages.at(store, places) == read):
            return False
        whole = {number: packed(vector) for number, vector in embedded.items()}
        vectors.add(store, model.identity, Sketches(*gap, data), whole)
    return True


def _is_worth_it(passage: Passage) -> bool:
    kind, text = passage.kind, passage.text
    is_prose = kind in PROSE and not passage.is_code and len(text) >= _SHORTEST
    return is_prose and not is_narration(kind, passage.offset, text)
