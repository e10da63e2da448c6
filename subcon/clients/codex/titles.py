"""The names of Codex's sessions, which it keeps in one file apart from them."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from subcon.clients.codex.rollouts import codex_home
from subcon.transcript.lines import decode_or_default


class _Line(Struct, gc=False):
    id: str = ""
    thread_name: str = ""


def title_of(session: str) -> str:
    index = codex_home() / "session_index.jsonl"
    with suppress(OSError):
        title = _titles(index, index.stat().st_mtime_ns).get(session, "")
        # That is a prompt cut short, perhaps inside a secret, which would then not be recognised.
        return "" if title.endswith("…") else title
    return ""


@lru_cache(maxsize=1)
def _titles(index: Path, modified: int) -> dict[str, str]:
    """The last line for a session counts."""
    lines = index.read_text("utf-8", "replace").split("\n")
    return {line.id: line.thread_name for line in (decode_or_default(t, _Line) for t in lines)}
